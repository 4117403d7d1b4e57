"""What the commands do besides reading their arguments."""
