"""Corpora, glossaries and localisation files, read and written without TensorFlow."""
