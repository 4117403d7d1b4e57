"""A run of `model.fit`: its schedule, validation, checkpoints and reports."""
