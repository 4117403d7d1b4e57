"""sacreBLEU's counts for each sentence, taken once. Any subset's score, and any resample's, is a sum of them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from sacrebleu.metrics.base import Metric
from sacrebleu.significance import estimate_ci

RESAMPLES, SEED = 1000, 12345  # sacreBLEU's own, so that its command gives the same intervals
CHUNK = 1000  # sentences whose n-grams are held at once


class Statistics:
    """One metric's counts [sentences, counts] for one system. `references` are [reference][sentence].

    sacreBLEU has no public name for the two steps used here. A test holds them to its public results.
    """

    def __init__(self, metric: Metric, translations: Sequence[str], references: Sequence[Sequence[str]]) -> None:
        self.metric = metric
        chunks = (slice(start, start + CHUNK) for start in range(0, len(translations), CHUNK))
        counts = (
            metric._extract_corpus_statistics(translations[chunk], [reference[chunk] for reference in references])
            for chunk in chunks
        )
        self.counts = np.concatenate([np.array(chunk, np.float64) for chunk in counts])

    def score_of(self, totals: np.ndarray) -> Any:
        return self.metric._compute_score_from_stats(totals.astype(int).tolist())

    @cached_property
    def whole(self) -> Any:
        """sacreBLEU's Score of all the sentences."""
        return self.score_of(self.counts.sum(0))

    def of(self, sentences: Sequence[int] | np.ndarray) -> float:
        return self.score_of(self.counts[sentences].sum(0)).score

    @cached_property
    def resampled(self) -> np.ndarray:
        """Bootstrap scores [RESAMPLES] (Koehn 2004). Every system gets the same draws, which pairs them."""
        random, size = np.random.default_rng(SEED), len(self.counts)
        draws = (np.bincount(random.choice(size, size), minlength=size) for _ in range(RESAMPLES))
        return np.array([self.score_of(times @ self.counts).score for times in draws])

    def interval(self) -> float:
        """Half the width of the 95% interval."""
        return float(estimate_ci(self.resampled)[1])

    def p_value(self, baseline: Statistics) -> float:
        """How often chance alone makes a difference as large as that from `baseline`."""
        differences = np.abs(self.resampled - baseline.resampled)
        as_large = differences - differences.mean() >= abs(self.whole.score - baseline.whole.score)
        return float(as_large.sum() + 1) / (RESAMPLES + 1)
