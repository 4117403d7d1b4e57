"""Cutting strings by pattern and joining them again, on flat tensors."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

CUT = b"\xff"  # never occurs in valid UTF-8


class Pieces(NamedTuple):
    """Stretches of several strings, in order. Those of one string alternate: unmatched, matched, ..."""

    text: tf.Tensor  # [pieces], possibly empty strings
    owner: tf.Tensor  # [pieces], the string that each came from
    matched: tf.Tensor  # [pieces]


class Found(NamedTuple):
    """The matches of a pattern in several strings."""

    text: tf.Tensor  # [matches]
    owner: tf.Tensor  # [matches]
    places: tf.Tensor  # [matches, 1], among the pieces
    pieces: Pieces
    count: tf.Tensor  # of the strings

    def replaced(self, replacements: tf.Tensor) -> tf.Tensor:
        """The strings, with `replacements` [matches] in the matches' places."""
        text = tf.tensor_scatter_nd_update(self.pieces.text, self.places, replacements)
        return join(text, self.pieces.owner, self.count)


def split(texts: tf.Tensor, separator: bytes = CUT) -> Pieces:
    places, values, _ = tf.raw_ops.StringSplitV2(input=texts, sep=separator)
    owner, place = tf.unstack(tf.cast(places, tf.int32), 2, axis=1)
    return Pieces(values, owner, place % 2 == 1)


def cut(texts: tf.Tensor, pattern: str) -> Pieces:
    return split(tf.strings.regex_replace(texts, pattern, CUT + rb"\0" + CUT))


def find(texts: tf.Tensor, pattern: str) -> Found:
    pieces = cut(texts, pattern)
    places = tf.where(pieces.matched)
    return Found(tf.gather_nd(pieces.text, places), tf.gather_nd(pieces.owner, places), places, pieces, tf.size(texts))


def join(text: tf.Tensor, owner: tf.Tensor, count: tf.Tensor, separator: str = "") -> tf.Tensor:
    return tf.strings.unsorted_segment_join(text, owner, count, separator)


def contains(texts: tf.Tensor, pattern: str) -> tf.Tensor:
    return tf.strings.regex_full_match(texts, f"(?s).*(?:{pattern}).*")


def matches(texts: tf.Tensor, pattern: str) -> tf.Tensor:
    return tf.strings.regex_full_match(texts, f"(?:{pattern})")


def when_any[T](flags: tf.Tensor, compute: Callable[[], T], otherwise: T) -> T:
    """Skip work that most batches do not need. `compute` must leave unflagged rows as `otherwise` has them."""
    return tf.cond(tf.reduce_any(flags), compute, lambda: otherwise)


def replace_all(texts: tf.Tensor, *rules: tuple[str, str | bytes]) -> tf.Tensor:
    for pattern, rewrite in rules:
        texts = tf.strings.regex_replace(texts, pattern, rewrite)
    return texts


def lower(texts: tf.Tensor) -> tf.Tensor:
    """Lowercase [batch]. TensorFlow's own op stops at a NUL."""
    parts = split(texts, b"\0")
    return tf.strings.substr(join(b"\0" + tf.strings.lower(parts.text, "utf-8"), parts.owner, tf.size(texts)), 1, -1)


def total_before(values: tf.Tensor, owner: tf.Tensor) -> tf.Tensor:
    """For each of `values` [n, ...], the sum of earlier ones with the same `owner` [n], which ascends."""
    running = tf.cumsum(values, exclusive=True)
    return running - tf.gather(running, tf.searchsorted(owner, owner))


def earlier_uses(keys: tf.Tensor) -> tf.Tensor:
    """How often each of the integers `keys` [n] has occurred before."""
    order = tf.argsort(keys, stable=True)
    return tf.gather(total_before(tf.ones_like(keys), tf.gather(keys, order)), tf.math.invert_permutation(order))


def keyed(owner: tf.Tensor, text: tf.Tensor) -> tf.Tensor:
    """Strings that are equal only where both owner and text are."""
    return tf.strings.as_string(owner) + " " + text


def is_among(keys: tf.Tensor, others: tf.Tensor) -> tf.Tensor:
    distinct = tf.unique(others).y
    return tf.unique(tf.concat([distinct, keys], axis=0)).idx[tf.size(distinct) :] < tf.size(distinct)


def table(entries: dict[str, str]) -> tf.lookup.StaticHashTable:
    """A lookup in the graph that gives "" for an unknown key."""
    entries = {"": ""} | entries  # a table cannot be empty
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([*entries], [*entries.values()]), "")
