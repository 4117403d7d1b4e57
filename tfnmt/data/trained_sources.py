"""Which sources a model trained on, kept as hashes, so that no score is flattered by them unawares."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tfnmt.base.records import UNREADABLE, Damaged

FILE_NAME = "trained_sources.npy"
NOT_LETTERS = re.compile(r"[\W\d_]+")


def letters_of(text: str) -> str:
    return NOT_LETTERS.sub("", text.casefold())


def source_hash(source: str) -> int:
    """Of the letters alone. Case, punctuation and numbers make no new sentence for a model, and a hash
    that lacks the numbers cannot give one away. 32 bits let a guess be checked, but no text be recovered."""
    return int.from_bytes(hashlib.blake2b(letters_of(source).encode(errors="replace"), digest_size=4).digest())


@dataclass(frozen=True)
class TrainedSources:
    hashes: np.ndarray  # uint32, sorted

    @classmethod
    def of(cls, sources: Iterable[str]) -> TrainedSources:
        return cls(np.unique(np.fromiter(map(source_hash, sources), np.uint32)))

    @classmethod
    def of_model(cls, folder: Path) -> TrainedSources | None:
        """Those of a run, or of one version of an export. None if it has no record of them, as in format 1."""
        for path in (folder / FILE_NAME, folder / "assets.extra" / FILE_NAME):
            if path.exists():
                try:
                    return cls(np.load(path))
                except UNREADABLE as error:
                    raise Damaged(path, error) from error
        return None

    def __or__(self, other: TrainedSources) -> TrainedSources:
        return TrainedSources(np.union1d(self.hashes, other.hashes))

    def contains(self, sources: Iterable[str]) -> np.ndarray:
        """A flag for each source."""
        return np.isin(np.fromiter(map(source_hash, sources), np.uint32), self.hashes)

    def save(self, folder: Path) -> None:
        np.save(folder / FILE_NAME, self.hashes)
