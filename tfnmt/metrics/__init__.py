"""BLEU, as a Keras metric."""
