"""Keras layers, from token ids to scores."""
