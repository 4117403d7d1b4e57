"""A look at a corpus before any time is spent on it. Needs no TensorFlow.

A translation's length follows its source's (Gale and Church 1993). So where two files have slipped out of
line, each length correlates with a neighbour's on the other side, and no longer with its own partner's.
"""

import re
from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tfnmt.base.errors import UserError
from tfnmt.data.trained_sources import letters_of
from tfnmt.formats.entries import Pair
from tfnmt.formats.pairs import PairReader

WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+")  # a Chinese character or a kana counts as one
PAIRS_FOR_WORDS = 2000  # of each file
COMMONEST_WORDS = 30
FURTHEST_SLIP = 10  # lines; a further one shows as unrelated sides
SHORTEST_SLIP = 30  # pairs; fewer may fit a neighbour by chance
WINDOW = 200  # pairs over which lengths are correlated
RELATED, UNRELATED = 0.5, 0.25  # correlations of lengths


class Finding(NamedTuple):
    message: str
    pairs: int  # that it spoils
    tolerated: float  # the share of the corpus up to which it is only a warning


@dataclass
class FileSurvey:
    path: Path
    lines: array = field(default_factory=lambda: array("i"))  # where each pair is in the file
    lengths: array = field(default_factory=lambda: array("i"))  # in characters, each source's and then its target's
    identical: int = 0
    words: tuple[Counter[str], Counter[str]] = field(default_factory=lambda: (Counter(), Counter()))

    def add(self, line: int, source: str, target: str) -> None:
        self.lines.append(line)
        self.lengths.extend((len(source), len(target)))
        if abs(len(source) - len(target)) <= 3 + len(source) // 10:  # spares the test for most pairs
            self.identical += letters_of(source) == letters_of(target)
        if len(self.lines) <= PAIRS_FOR_WORDS:
            # Names and placeholders are on both sides in any two languages, so only the other words count.
            source_words, target_words = (set(WORD.findall(text.casefold())) for text in (source, target))
            self.words[0].update(sorted(source_words - target_words))
            self.words[1].update(sorted(target_words - source_words))

    def findings(self) -> list[Finding]:
        count = len(self.lines)
        if count >= 10 and self.identical > count / 2:
            message = f"{self.path}: {self.identical:,} of {count:,} translations are identical to their sources."
            return [Finding(message, self.identical, 0.2)]
        if count < SHORTEST_SLIP:
            return []
        source, target = np.log(np.array(self.lengths, np.float32).reshape(-1, 2).T)
        if shared_vocabulary(*self.words) > 0.7:
            # Sides whose lengths match may be meant so, as when text is simplified or moved between close languages.
            tolerated = 1.0 if correlation(source, target) > RELATED else 0.2
            return [Finding(f"{self.path}: both sides seem to be in the same language.", count, tolerated)]
        slipped = slips(source, target)
        if slipped:
            first = min(slipped)
            side = "later" if first.offset > 0 else "earlier"
            message = (
                f"{self.path} is out of line from about line {self.lines[first.start]:,} to "
                f"{self.lines[first.end - 1]:,}: each translation there comes {abs(first.offset)} "
                f"line{'s' * (abs(first.offset) > 1)} {side} than its source. Look there for a lost or added line."
            )
            return [Finding(message, sum(slip.end - slip.start for slip in slipped), 0.01)]
        if starts := unrelated_windows(source, target):
            message = (
                f"{self.path}: from about line {self.lines[starts[0]]:,}, translations' lengths no longer follow "
                "their sources'. The sides seem to be in different orders, or not to be translations of each other."
            )
            return [Finding(message, min(count, WINDOW * len(starts)), 0.2)]
        return []


class Inspection:
    """Iterate over it for a reader's pairs, once, and then ask for its `verdict`."""

    def __init__(self, reader: PairReader) -> None:
        self.reader = reader
        self.files: list[FileSurvey] = []

    def __iter__(self) -> Iterator[Pair]:
        file_start = position = 0
        for count, record in enumerate(self.reader.records(), 1):
            if not self.files or self.files[-1].path != record.path:
                self.files.append(FileSurvey(record.path))
                file_start = position
            position = count + self.reader.dropped.total()
            self.files[-1].add(position - file_start, record.source, record.target)
            yield record.source, record.target

    def verdict(self, may_stop: bool = True) -> list[str]:
        """Warnings about the corpus, or a UserError if it cannot be what was meant."""
        findings = [finding for file in self.files for finding in file.findings()]
        total = sum(len(file.lines) for file in self.files)
        for tolerated in sorted({finding.tolerated for finding in findings}):
            grave = [finding for finding in findings if finding.tolerated <= tolerated]
            if may_stop and sum(finding.pairs for finding in grave) > tolerated * total:
                others = f" {len(grave) - 1} more files have such faults." if grave[1:] else ""
                raise UserError(f"{grave[0].message}{others} If the corpus is as you meant, add --no-check-corpus.")
        return [finding.message for finding in findings]


def shared_vocabulary(source: Counter[str], target: Counter[str]) -> float:
    """From 0 to 1, how far the commonest words of either side are as common on the other."""
    words = [word for side in (source, target) for word, _ in side.most_common(COMMONEST_WORDS)]
    rates = np.array([[side[word] / max(1, side.total()) for word in words] for side in (source, target)])
    return float(2 * rates.min(axis=0).sum() / rates.sum()) if words else 0.0


def correlation(source: np.ndarray, target: np.ndarray) -> float:
    return float(np.corrcoef(source, target)[0, 1]) if min(np.ptp(source), np.ptp(target)) > 0 else 0.0


class Slip(NamedTuple):
    start: int  # type: ignore[assignment]
    end: int
    offset: int  # source i goes with target i + offset


def slips(source: np.ndarray, target: np.ndarray) -> list[Slip]:
    """For each offset, the stretch that it fits best, if it clearly fits. The arguments are log lengths [pairs]."""
    ratio = np.median(target - source)

    def misfit(targets: np.ndarray) -> np.ndarray:
        return np.minimum(np.abs(targets - source - ratio), 0.7)

    found, in_line = [], misfit(target)
    for offset in (*range(-FURTHEST_SLIP, 0), *range(1, FURTHEST_SLIP + 1)):
        shifted = np.roll(target, -offset)
        start, end = best_stretch(in_line - misfit(shifted) - 0.03)  # a tie goes to the pairs as they are
        if end - start < SHORTEST_SLIP:
            continue
        as_is, moved = (correlation(source[start:end], side[start:end]) for side in (target, shifted))
        # The shorter the stretch, the better it must fit, since it is the best of very many.
        if moved > RELATED + 1.6 / np.sqrt(end - start) and moved > as_is + 0.3:
            found.append(Slip(start, end, offset))
    return found


def best_stretch(gains: np.ndarray) -> tuple[int, int]:
    """The bounds of the stretch with the largest sum."""
    sums = np.concatenate([[0], np.cumsum(gains, dtype=np.float64)])
    end = int(np.argmax(sums - np.minimum.accumulate(sums)))
    return int(np.argmin(sums[: end + 1])), end


def unrelated_windows(source: np.ndarray, target: np.ndarray) -> list[int]:
    """The starts of windows whose lengths vary without correlating. Lists of terms are too short to judge."""
    starts = []
    for start in range(0, len(source) - WINDOW // 2 + 1, WINDOW):
        sides = source[start : start + WINDOW], target[start : start + WINDOW]
        telling = max(map(np.median, sides)) > np.log(20) and min(map(np.std, sides)) > 0.15
        if telling and correlation(*sides) < UNRELATED:
            starts.append(start)
    return starts
