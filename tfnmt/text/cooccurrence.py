"""How often two things stand on opposite sides of a sentence pair, which is the simplest sign of a translation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Cooccurrence(NamedTuple):
    """An entry for each source and target that ever met. All are [entries], and counts are of sentence pairs."""

    source: np.ndarray
    target: np.ndarray
    together: np.ndarray
    source_count: np.ndarray
    target_count: np.ndarray

    @classmethod
    def of(cls, sources: Sequence[np.ndarray], targets: Sequence[np.ndarray], size: int) -> Cooccurrence:
        """From each sentence's distinct numbers, all below `size`."""
        cells = [np.add.outer(s * size, t).ravel() for s, t in zip(sources, targets, strict=True) if len(t)]
        distinct, together = np.unique(np.concatenate([np.zeros(0, int), *cells]), return_counts=True)
        source, target = np.divmod(distinct, size)
        source_counts, target_counts = (
            np.bincount(np.concatenate(side), minlength=size) for side in (sources, targets)
        )
        return cls(source, target, together, source_counts[source], target_counts[target])

    def dice(self) -> np.ndarray:
        return 2 * self.together / (self.source_count + self.target_count)
