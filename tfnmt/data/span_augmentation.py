"""Altered copies of training pairs, which teach where protected spans go even if the corpus has none.

Two words that nearly always occur together are taken for each other's translation. Both are then
swapped for a stand-in, or wrapped in tags.
"""

import random
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tfnmt.base.ids import CLOSING_TAG, END, FIRST_SPAN, FIRST_VALUE, OPENING_TAG, RESERVED, VALUE_IDS
from tfnmt.base.writing_systems import UNSPACED

Ids = list[int]
Place = tuple[int, int]  # start and end
MOST_CELLS = 2_000_000  # of word pairs counted
LEAST_DICE, NEAR_BEST = 0.4, 0.8
FUNCTION_WORDS = 12  # the commonest source words, which no placeholder stands for


class Sentence(NamedTuple):
    ids: Ids
    words: dict[tuple[int, ...], Place]  # those that occur once


class Teacher:
    def __init__(self, pieces: list[str]) -> None:
        self.spaced = [piece.startswith("▁") for piece in pieces]
        self.wordlike = [piece.lstrip("▁").isalnum() for piece in pieces]
        self.continues = [piece.isalnum() and not UNSPACED.search(piece) for piece in pieces]
        self.space = [pieces.index("▁")] if "▁" in pieces else []
        self.draw = random.Random(0)

    def sentence(self, ids: Ids) -> Sentence:
        starts = [at for at, id_ in enumerate(ids) if not (at and self.continues[id_] and self.wordlike[ids[at - 1]])]
        places = [(start, end) for start, end in pairwise(starts) if self.wordlike[ids[start]]]
        words = [tuple(ids[start:end]) for start, end in places]
        return Sentence(ids, {word: place for word, place in zip(words, places, strict=True) if words.count(word) == 1})

    def copies(self, pairs: list[tuple[Ids, Ids]], count: int) -> list[tuple[Ids, Ids]]:
        sentences, cells = [], 0
        for source, target in self.draw.sample(pairs, len(pairs)):
            if cells < MOST_CELLS and not any(FIRST_SPAN <= id_ < RESERVED for id_ in source):
                sentences.append((self.sentence(source), self.sentence(target)))
                cells += len(source) * len(target)
        if not sentences or not count:
            return []
        dictionary = translations(sentences)
        return [self.alter(*sentences[number % len(sentences)], dictionary) for number in range(count)]

    def alter(self, source: Sentence, target: Sentence, dictionary: dict) -> tuple[Ids, Ids]:
        links = links_between(source, target, dictionary)
        links = sorted(self.draw.sample(links, min(len(links), self.draw.choice((1, 1, 2, 2, 3, 4, 6)))))
        # Each token is a list, so that edits leave positions as they are.
        sides = [[[id_] for id_ in sentence.ids] for sentence in (source, target)]
        turn = self.draw.choice((0, self.draw.randrange(VALUE_IDS)))

        def next_value() -> int:
            nonlocal turn
            turn += 1
            return FIRST_VALUE + (turn - 1) % VALUE_IDS

        leading = [*self.space, next_value()] if self.draw.random() < 0.06 else []
        for link in links:
            value = next_value() if self.draw.random() < 0.65 else None
            for side, (start, end) in zip(sides, link, strict=True):
                if value:
                    space = self.space if self.spaced[side[start][0]] else []
                    side[start:end] = [[*space, value], *([] for _ in range(end - start - 1))]
                else:
                    side[start].insert(0, OPENING_TAG)
                    side[end - 1].append(CLOSING_TAG)
        trailing = [*self.space, next_value()] if self.draw.random() < 0.08 or not links else []
        if self.draw.random() < 0.08:
            leading, trailing = [OPENING_TAG, *leading], [*trailing, CLOSING_TAG]
        altered = [[*leading, *(id_ for token in side[:-1] for id_ in token), *trailing, END] for side in sides]
        return altered[0], altered[1]


def links_between(source: Sentence, target: Sentence, dictionary: dict) -> list[tuple[Place, Place]]:
    """Source words, each with its likeliest translation here and any likely ones that touch that."""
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


def translations(sentences: list[tuple[Sentence, Sentence]]) -> dict:
    """For each source word, the target words with a high Dice coefficient, highest first."""
    counts = [Counter(word for pair in sentences for word in pair[side].words) for side in (0, 1)]
    words = [[word for word, count in side.most_common() if count > 1] for side in counts]
    words[0] = words[0][FUNCTION_WORDS:]
    numbers = [{word: number for number, word in enumerate(side)} for side in words]
    cells = []
    for pair in sentences:
        source, target = (
            np.array([known[w] for w in side.words if w in known], int)
            for side, known in zip(pair, numbers, strict=True)
        )
        cells.append(np.add.outer(source * len(words[1]), target).ravel())
    distinct, together = np.unique(np.concatenate(cells), return_counts=True)
    source, target = np.divmod(distinct, max(1, len(words[1])))
    alone = [np.array([count[word] for word in side]) for side, count in zip(words, counts, strict=True)]
    dice = 2 * together / (alone[0][source] + alone[1][target])
    good = np.flatnonzero((dice >= LEAST_DICE) & (together > 1))
    best: dict[int, float] = {}
    dictionary: dict = {}
    for at in good[np.argsort(-dice[good], kind="stable")]:
        # The rest of a Chinese word comes as often as its best part, though it may occur in other words too.
        if together[at] >= NEAR_BEST * best.setdefault(source[at], together[at]):
            dictionary.setdefault(words[0][source[at]], []).append(words[1][target[at]])
    return dictionary
