"""Filling the untranslated entries of localisation files."""
