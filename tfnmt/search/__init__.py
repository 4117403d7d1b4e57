"""Beam search over anything that can take a step. Read `sentences.py`, then `beam.py` beside `records.py`."""
