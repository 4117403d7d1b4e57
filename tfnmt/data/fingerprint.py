"""What identifies a corpus's files, wherever they lie."""

from collections.abc import Sequence
from dataclasses import dataclass

from tfnmt.base.records import digest
from tfnmt.config.training import DataConfig
from tfnmt.formats.pairs import expand_folders


@dataclass(frozen=True)
class Fingerprint:
    training: list[str]
    validation: list[str]
    background: list[str]

    @classmethod
    def of(cls, data: DataConfig) -> Fingerprint:
        return cls(*map(of_files, (data.train, data.valid, data.background)))


def of_files(names: Sequence[str]) -> list[str]:
    """The files' contents, and their suffixes, which choose their readers and may name their languages."""
    return [digest(path) + "".join(path.suffixes) for path in expand_folders(names)]
