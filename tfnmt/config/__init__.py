"""Every setting, declared once: each field is both a flag and a key of `--config`."""
