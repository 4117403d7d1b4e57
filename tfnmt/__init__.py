"""Neural machine translation with attention RNNs."""
