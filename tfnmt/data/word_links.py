"""A rough word alignment: two words that nearly always occur together are taken for each other's translation."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tfnmt.base.writing_systems import UNSPACED
from tfnmt.text.cooccurrence import Cooccurrence

Ids = list[int]
Word = tuple[int, ...]  # its tokens
Place = tuple[int, int]  # start and end, in tokens
Link = tuple[Place, Place]  # in the source and in the target
LEAST_DICE, NEAR_BEST = 0.4, 0.8
FUNCTION_WORDS = 12  # the commonest source words, which are never linked


class Sentence(NamedTuple):
    ids: Ids
    words: dict[Word, Place]  # those that occur once


class WordSplitter:
    def __init__(self, pieces: list[str]) -> None:
        self.wordlike = [piece.lstrip("▁").isalnum() for piece in pieces]
        self.continues = [piece.isalnum() and not UNSPACED.search(piece) for piece in pieces]

    def __call__(self, ids: Ids) -> Sentence:
        starts = [at for at, id_ in enumerate(ids) if not (at and self.continues[id_] and self.wordlike[ids[at - 1]])]
        places = [(start, end) for start, end in pairwise(starts) if self.wordlike[ids[start]]]
        words = [tuple(ids[start:end]) for start, end in places]
        return Sentence(ids, {word: place for word, place in zip(words, places, strict=True) if words.count(word) == 1})


def learn_dictionary(pairs: list[tuple[Sentence, Sentence]]) -> dict[Word, list[Word]]:
    """For each source word, the target words with a high Dice coefficient, highest first."""
    counts = [Counter(word for pair in pairs for word in pair[side].words) for side in (0, 1)]
    words = [[word for word, count in side.most_common() if count > 1] for side in counts]
    words[0] = words[0][FUNCTION_WORDS:]
    numbers = [{word: number for number, word in enumerate(side)} for side in words]
    sources, targets = (
        [np.array([numbers[side][word] for word in pair[side].words if word in numbers[side]], int) for pair in pairs]
        for side in (0, 1)
    )
    met = Cooccurrence.of(sources, targets, max(1, *map(len, words)))
    dice = met.dice()
    good = np.flatnonzero((dice >= LEAST_DICE) & (met.together > 1))
    best: dict[int, float] = {}
    dictionary: dict[Word, list[Word]] = {}
    for at in good[np.argsort(-dice[good], kind="stable")]:
        # The rest of a Chinese word comes as often as its best part, though it may occur in other words too.
        if met.together[at] >= NEAR_BEST * best.setdefault(met.source[at], met.together[at]):
            dictionary.setdefault(words[0][met.source[at]], []).append(words[1][met.target[at]])
    return dictionary


def links_between(source: Sentence, target: Sentence, dictionary: dict[Word, list[Word]]) -> list[Link]:
    """Source words in order, each with its likeliest translation here and any likely ones that touch that."""
    links, taken = [], set[int]()
    for word, place in source.words.items():
        if not (found := [target.words[twin] for twin in dictionary.get(word, ()) if twin in target.words]):
            continue
        start, end = found[0]
        for other_start, other_end in found[1:] * 2:  # twice, since one may touch only through another
            start, end = (other_start if other_end == start else start), (other_end if other_start == end else end)
        if taken.isdisjoint(range(start, end)):
            taken.update(range(start, end))
            links.append((place, (start, end)))
    return links
