"""What identifies a corpus's files, wherever they lie."""

from pathlib import Path

from tfnmt.base.files import digest
from tfnmt.config.training import DataConfig


def fingerprint(data: DataConfig) -> list[list[str]]:
    """The files' contents, and their suffixes, which choose their readers and may name their languages."""
    return [[digest(Path(name)) + "".join(Path(name).suffixes) for name in names] for names in (data.train, data.valid)]
