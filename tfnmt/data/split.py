"""A first pass over a corpus, in bounded memory: its size, a sample, and the pairs to validate on."""

import hashlib
import heapq
import random
from collections.abc import Iterable
from typing import NamedTuple

from tfnmt.base.errors import UserError
from tfnmt.formats.entries import Pair

SAMPLE_PAIRS = 100_000
SAMPLE_CHARACTERS = 5_000_000
LONGEST_SAMPLED = 4000
HELD_OUT_PAIRS = 1000
VALIDATION_PAIRS = 2000
REFERENCES_HELD = 4  # of one source, however often it repeats


class Survey(NamedTuple):
    count: int  # type: ignore[assignment]
    sample: list[Pair]  # of training pairs, to learn a vocabulary from
    held_out: list[Pair]


def source_key(source: str) -> bytes:
    """The same for sources that differ only in case or spacing."""
    return hashlib.blake2b(" ".join(source.casefold().split()).encode(errors="replace"), digest_size=8).digest()


def survey(pairs: Iterable[Pair], hold_out: bool) -> Survey:
    """The sources with the highest keys are held out, with all of their translations. So the split
    does not depend on the seed or on the order of the files."""
    draw, count = random.Random(0), 0
    sample: list[Pair] = []
    highest: list[bytes] = []
    groups: dict[bytes, list[Pair]] = {}
    for count, pair in enumerate(pairs, 1):
        place = len(sample) if len(sample) < SAMPLE_PAIRS else int(draw.random() * count)
        if place < SAMPLE_PAIRS:
            sample[place : place + 1] = [(pair[0][:LONGEST_SAMPLED], pair[1][:LONGEST_SAMPLED])]
        if not hold_out:
            continue
        key = source_key(pair[0])
        if key not in groups and (len(highest) < HELD_OUT_PAIRS or key > highest[0]):
            groups[key] = []
            heapq.heappush(highest, key)
            if len(highest) > HELD_OUT_PAIRS:
                del groups[heapq.heappop(highest)]
        if key in groups and pair not in groups[key] and len(groups[key]) < REFERENCES_HELD:
            groups[key].append(pair)

    if hold_out and len(groups) < 2:
        raise UserError("The corpus has only one source sentence, so none can be held out. Give --valid.")
    distinct = count if len(groups) == HELD_OUT_PAIRS else len(groups)
    held = sorted(groups, reverse=True)[: max(1, distinct // 20)]
    held_keys = set(held)
    sample = [pair for pair in sample if not hold_out or source_key(pair[0]) not in held_keys]
    return Survey(count, thinned(sample, SAMPLE_CHARACTERS), [pair for key in held for pair in groups[key]])


def characters_in(pairs: list[Pair]) -> int:
    return sum(len(source) + len(target) for source, target in pairs)


def thinned(pairs: list[Pair], characters: int) -> list[Pair]:
    """The pairs, or a random share of them that has about so many characters."""
    size = characters_in(pairs)
    return pairs if size <= characters else random.Random(0).sample(pairs, len(pairs) * characters // size)


def spread[T](pairs: list[T], most: int = VALIDATION_PAIRS) -> list[T]:
    """At most `most`, taken evenly, so that validation stays a small part of a run."""
    return pairs if len(pairs) <= most else [pairs[number * len(pairs) // most] for number in range(most)]
