"""Faster ways to compute what the rest of `model/` describes. Tests hold each to the plain way."""
