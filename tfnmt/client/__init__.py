"""`tfnmt.load`, and the translator that it returns."""
