"""Beam search over anything that can take a step."""
