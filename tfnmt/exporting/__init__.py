"""Runs to SavedModels, and their numbered versions."""
