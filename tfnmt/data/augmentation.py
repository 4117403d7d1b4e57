"""Altered copies of training pairs, which teach what a corpus may lack: where protected spans go, and how to
translate a few words that are no sentence."""

import random
from itertools import cycle, islice
from typing import NamedTuple

from tfnmt.base.ids import CLOSING_TAGS, END, FIRST_SPAN, FIRST_VALUE, OPENING_TAGS, RESERVED, SPANS_END, VALUE_IDS
from tfnmt.data.word_links import Ids, Link, WordSplitter, learn_dictionary, links_between
from tfnmt.text.characters import IS_ITALIC, IS_NAME, IS_NUMBER, IS_ONE, IS_YEAR
from tfnmt.text.vocabulary import Vocabulary

MOST_CELLS = 2_000_000  # of word pairs counted
HINT_WEIGHTS = {"": 35, IS_NAME: 30, IS_NUMBER: 25, IS_YEAR: 4, IS_ONE: 6}
SHORT_TOKENS = 5  # a source of fewer is a phrase
PHRASE_SHARE = 0.06  # of the pairs; a corpus with fewer phrases gets more


class LinkedPair(NamedTuple):
    source: Ids
    target: Ids
    links: list[Link]


def augmented(pairs: list[tuple[Ids, Ids]], count: int, vocabulary: Vocabulary, protect: bool) -> list[tuple[Ids, Ids]]:
    """`count` copies with spans, and up to as many phrases, from a sample of the corpus."""
    draw = random.Random(0)
    linked = link(draw.sample(pairs, len(pairs)), vocabulary) if count else []
    augmenter = Augmenter(vocabulary, draw)
    copies = [augmenter.with_spans(pair) for pair in islice(cycle(linked), count if protect else 0)]
    if vocabulary.conventions and linked:
        missing = 1 - sum(len(source) <= SHORT_TOKENS for source, _ in pairs) / (PHRASE_SHARE * len(pairs))
        phrases = filter(None, map(augmenter.phrase, reversed(linked)))
        copies += islice(phrases, max(0, round(missing * count)))
    return copies


def link(pairs: list[tuple[Ids, Ids]], vocabulary: Vocabulary) -> list[LinkedPair]:
    """The first pairs that have no spans of their own, aligned."""
    split_words, sentences, cells = WordSplitter(vocabulary.pieces), [], 0
    for source, target in pairs:
        if cells < MOST_CELLS and not any(FIRST_SPAN <= id_ < SPANS_END for id_ in source):
            sentences.append((split_words(source), split_words(target)))
            cells += len(source) * len(target)
    dictionary = learn_dictionary(sentences) if sentences else {}
    return [
        LinkedPair(source.ids, target.ids, links_between(source, target, dictionary)) for source, target in sentences
    ]


class Augmenter:
    def __init__(self, vocabulary: Vocabulary, draw: random.Random) -> None:
        pieces, self.conventions, self.draw = vocabulary.pieces, vocabulary.conventions, draw
        self.spaced = [piece.startswith("▁") for piece in pieces]
        self.space = [pieces.index("▁")] if "▁" in pieces else []
        self.is_mark = [not any(map(str.isalnum, piece)) for piece in pieces]
        endings = self.conventions.endings if self.conventions else {}
        self.endings = [
            vocabulary.processor.encode(endings[ending][0]) for ending in ("", ":", ".") if ending in endings
        ]

    def with_spans(self, pair: LinkedPair) -> tuple[Ids, Ids]:
        """Swap some linked words for a stand-in on both sides, and wrap others in tags."""
        draw = self.draw
        links = sorted(draw.sample(pair.links, min(len(pair.links), draw.choice((1, 1, 2, 2, 3, 4, 6)))))
        # Each token is a list, so that edits leave positions as they are.
        sides = [[[id_] for id_ in ids[:-1]] for ids in (pair.source, pair.target)]
        turns = islice(cycle(range(FIRST_VALUE, RESERVED)), draw.choice((0, draw.randrange(VALUE_IDS))), None)
        tags = self.tag_pairs()

        leading = self.value(next(turns), self.space) if draw.random() < 0.06 else ([], [])
        for link in links:
            if draw.random() < 0.65:
                for side, (start, end), value in zip(sides, link, self.value(next(turns), []), strict=True):
                    space = self.space if self.spaced[side[start][0]] else []
                    side[start:end] = [[*space, *value], *([] for _ in range(end - start - 1))]
            else:
                opening, closing = next(tags)
                is_italic = self.conventions and draw.random() < 0.1
                for side, (start, end), hint in zip(sides, link, (IS_ITALIC if is_italic else "", ""), strict=True):
                    side[start][:0] = [opening, *hint_ids(hint)]
                    side[end - 1].append(closing)
        trailing = self.value(next(turns), self.space) if draw.random() < 0.08 or not links else ([], [])
        # Under the current rules, tags round a whole sentence never reach the model.
        outer = ([OPENING_TAGS[0]], [CLOSING_TAGS[0]]) if draw.random() < 0.08 and not self.conventions else ([], [])
        source, target = (
            [*outer[0], *before, *(id_ for token in side for id_ in token), *after, *outer[1], END]
            for before, side, after in zip(leading, sides, trailing, strict=True)
        )
        if self.conventions and trailing[0] and len(pair.source) > 1 and self.is_mark[pair.source[-2]]:
            source.insert(-1, source.pop(-2 - len(trailing[0])))  # the ending stays last
        return source, target

    def value(self, stand_in: int, space: Ids) -> tuple[Ids, Ids]:
        """A value's tokens in the source and in the target."""
        hint = self.draw.choices([*HINT_WEIGHTS], [*HINT_WEIGHTS.values()])[0] if self.conventions else ""
        return [*space, stand_in, *hint_ids(hint)], [*space, stand_in]

    def tag_pairs(self) -> cycle[tuple[int, int]]:
        pairs = list(zip(OPENING_TAGS, CLOSING_TAGS, strict=True))
        if not self.conventions:
            return cycle(pairs[:1])
        first = self.draw.choice((0, self.draw.randrange(len(pairs))))  # real sentences start from the first
        return cycle(pairs[first:] + pairs[:first])

    def phrase(self, pair: LinkedPair) -> tuple[Ids, Ids] | None:
        """One linked word, or a few that are neighbours on both sides."""
        if not pair.links:
            return None
        # A sentence's first words are the likeliest to be in their plain form.
        first = self.draw.choice((0, self.draw.randrange(len(pair.links))))
        (start, end), (target_start, target_end) = pair.links[first]
        for (next_start, next_end), (low, high) in pair.links[first + 1 : first + self.draw.choice((1, 2, 2, 3))]:
            if next_start != end or not (low == target_end or high == target_start):
                break
            end, target_start, target_end = next_end, min(target_start, low), max(target_end, high)
        if start == target_start == 1 and self.draw.random() < 0.5:  # with its article
            start = target_start = 0
        source, target = (
            ids if self.spaced[ids[0]] else [*self.space, *ids]
            for ids in (pair.source[start:end], pair.target[target_start:target_end])
        )
        return [*source, *self.draw.choice(self.endings), END], [*target, END]


def hint_ids(hint: str) -> Ids:
    return [RESERVED + ord(hint)] if hint else []
