"""A sentence's closing punctuation, and how the target language writes it."""

import itertools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

import tensorflow as tf

from tfnmt.text.characters import NO_BREAK_SPACES
from tfnmt.text.pieces import contains

MARKS = ".!?…:;,。！？：；，、।؟"
ENDING = f"[ {NO_BREAK_SPACES}]*[{MARKS}]+"
INSIDE_QUOTES = r"""[.!?。！？]["'”’“»«)\]）」』]+$"""  # such an ending may move, so it is left to the model
PLAIN = str.maketrans("。、।؟", ".,.?")
FULL_WIDTH = str.maketrans(".!?:;,", "。！？：；，")
LEAST_SIGHTINGS = 3
LEAST_SHARE = 0.01  # the model knows too little of a rarer ending to read it


def split_endings(sentences: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Each sentence without its ending, and the ending."""
    words = tf.strings.regex_replace(sentences, f"{ENDING}$", "")
    return words, tf.strings.substr(sentences, tf.strings.length(words), tf.strings.length(sentences))


def ends_inside_quotes(sentences: tf.Tensor) -> tf.Tensor:
    return contains(sentences, INSIDE_QUOTES)


def meaning(ending: str) -> str:
    """The same for all ways to write one ending."""
    plain = unicodedata.normalize("NFKC", ending).strip().translate(PLAIN)
    return re.sub(r"\.{3,}", "...", plain).replace("::", ":")


def learn_endings(pairs: Iterable[tuple[str, str]], unspaced: bool) -> dict[str, tuple[str, str]]:
    """From the endings of sentence pairs: for each source ending, what the model reads and what is written."""
    seen = defaultdict[str, Counter[str]](Counter)
    for source, target in pairs:
        seen[source.strip()][target] += 1
    total = sum(targets.total() for targets in seen.values())
    commonest = max(seen, key=lambda ending: seen[ending].total(), default="")
    unseen = ["", *MARKS, *map("".join, itertools.product("!?！？", repeat=2)), "...", "……", "!!!"]

    def read_as(ending: str) -> str:
        return ending if seen[ending].total() >= LEAST_SHARE * total else commonest

    def written_as(ending: str) -> str:
        # Some languages write no full stop.
        fitting = [x for x in seen[ending].most_common() if meaning(x[0]) == meaning(ending) or ending + x[0] == "."]
        if ending and fitting and fitting[0][1] >= LEAST_SIGHTINGS and (fitting[0][0] or total > 100):
            return fitting[0][0]
        plain = ending if ending.isascii() or ending == "…" else meaning(ending)
        return plain.translate(FULL_WIDTH) if unspaced and ".." not in plain else plain

    return {ending: (read_as(ending), written_as(ending)) for ending in [*seen, *unseen]}
