"""What `evaluate` reads, computes and shows."""
