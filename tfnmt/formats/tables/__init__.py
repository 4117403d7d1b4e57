"""TSV, CSV and JSON Lines: lines become rows, and two of the columns become pairs."""
