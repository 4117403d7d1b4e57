"""The guard against repeats and loops, which small models fall into when they are at a loss.

Writing a word w for the nth time costs, in log-probability,

    repeat_penalty * max(0, n - sum_i a_i m_i) * staleness

where a is the step's attention, and m_i is how often the source has its own token i. So a repeat that the source has
is free. Staleness rises from 0 to 1 with sum_i a_i min(1, coverage_i / m_i), the share of attention that falls on what
is already translated. So two source words may have one translation, though not twice running: then staleness is 1.

A token is seldom a word, so tokens are compared by their keys:

    a long token             its first five letters, which finds "Fehler" in "Fehlerfehler"
    Chinese                  each two characters, however they are cut into tokens; a doubled character counts too
    a short one, like "die"  itself and the token before
    a single letter          itself and the two tokens before
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfnmt.base.writing_systems import UNSPACED

STEM_LETTERS = 5
LONG_LETTERS = 4
MOST_KEYS = 3  # of one token
FRESH, STALE = 0.3, 0.75  # the shares between which staleness rises
MIXERS = (65_537, 1_000_003)  # hash the last unit, and the one before it, into a key
NO_KEY, NOTHING = 0, -1  # NOTHING equals no key or unit
FIELDS = 4  # of a table's row, before its keys


def key_table(pieces: Sequence[str]) -> np.ndarray:
    """int32 [vocabulary, FIELDS + keys], for `TokenKeys`. Keys are made of units: stems and Chinese characters."""
    unit = defaultdict[str, int](count(1).__next__)
    rarity = {piece.lstrip("▁"): token for token, piece in reversed(list(enumerate(pieces)))}

    def describe(piece: str) -> tuple[int, int, int, list[int]]:
        """Its first and last units, how many earlier tokens its keys take in, and its own part of each key."""
        text = piece.replace("▁", "").lower()
        if UNSPACED.search(text):
            # SentencePiece sorts by frequency, so the pairs that are likeliest to be words come first.
            pairs = sorted(pairwise(text), key=lambda pair: rarity.get("".join(pair), len(pieces)))[:MOST_KEYS]
            keys = [MIXERS[0] * unit[left] + unit[right] for left, right in pairs]
            return unit[text[0]], unit[text[-1]], 0 if keys else 1, keys or [unit[text]]
        if len(piece) == 1 or piece.startswith("<0x"):
            return NOTHING, unit[text], 2, [unit[text]]
        stem = unit[text[:STEM_LETTERS]]
        return NOTHING, stem, 0 if len(text) >= LONG_LETTERS else 1, [stem]

    described = [describe(piece) for piece in pieces]
    width = max(len(keys) for *_, keys in described)
    rows = [
        [first, last, MIXERS[0] * (context >= 1), MIXERS[1] * (context == 2), *keys] + [NO_KEY] * (width - len(keys))
        for first, last, context, keys in described
    ]
    return np.array(rows).astype(np.int32)


class History(NamedTuple):
    """What each row has written."""

    keys: tf.Tensor  # [rows, written × keys], the latest first
    last: tf.Tensor  # [rows, 1], the last unit of the last token
    before: tf.Tensor  # [rows, 1], and of the token before it

    @classmethod
    def empty(cls, rows: tf.Tensor) -> History:
        return cls(tf.zeros([rows, 0], tf.int32), tf.zeros([rows, 1], tf.int32), tf.zeros([rows, 1], tf.int32))


class TokenKeys(NamedTuple):
    """Tokens [rows, n] as they would stand after a history."""

    first: tf.Tensor  # [rows, n, 1], the first unit if it may not be doubled, or NOTHING
    last: tf.Tensor  # [rows, n, 1]
    keys: tf.Tensor  # [rows, n, keys], padded with NO_KEY

    @classmethod
    def of(cls, table: tf.Tensor, tokens: tf.Tensor, history: History) -> TokenKeys:
        sizes = [1] * FIELDS + [table.shape[1] - FIELDS]
        first, last, takes_last, takes_before, own = tf.split(tf.gather(table, tokens), sizes, axis=2)
        context = takes_last * history.last[:, None] + takes_before * history.before[:, None]
        return cls(first, last, tf.where(own == NO_KEY, NO_KEY, own + context))


class RepeatGuard(NamedTuple):
    table: tf.Tensor  # from `key_table`
    multiplicity: tf.Tensor  # [batch, source], m

    @classmethod
    def of(cls, table: tf.Tensor, source: tf.Tensor) -> RepeatGuard:
        stems = tf.gather(table, source)[:, :, FIELDS]
        return cls(table, tf.reduce_sum(tf.cast(stems[:, :, None] == stems[:, None], tf.float32), axis=2))

    def extend(self, history: History, last: tf.Tensor) -> History:
        """Add each row's `last` token [rows]."""
        token = TokenKeys.of(self.table, last[:, None], history)
        keys = tf.where(token.keys == NO_KEY, NOTHING, token.keys)[:, 0]
        return History(tf.concat([keys, history.keys], axis=1), token.last[:, 0], history.last)

    def excess(
        self,
        words: tf.Tensor,  # [rows, n], the tokens that might come next
        history: History,
        attention: tf.Tensor,  # [rows, source], of this step
        coverage: tf.Tensor,  # [rows, source], of the earlier ones
        multiplicity: tf.Tensor,  # [rows, source]
    ) -> tf.Tensor:
        """The cost of each word [rows, n], in units of `repeat_penalty`."""
        token = TokenKeys.of(self.table, words, history)
        same = tf.cast(token.keys[:, :, :, None] == history.keys[:, None, None], tf.float32)
        doubled = tf.cast(token.first[:, :, 0] == history.last, tf.float32)
        as_last_token = same[:, :, :, : self.table.shape[1] - FIELDS]
        twice_running = tf.maximum(doubled, tf.reduce_max(as_last_token, axis=[2, 3]))
        earlier = tf.maximum(doubled, tf.reduce_max(tf.reduce_sum(same, axis=3), axis=2))
        justified = tf.reduce_sum(attention * multiplicity, axis=1, keepdims=True)
        covered = tf.reduce_sum(attention * tf.minimum(coverage / multiplicity, 1), axis=1, keepdims=True)
        staleness = tf.maximum(twice_running, tf.minimum((covered - FRESH) / (STALE - FRESH), 1))
        return tf.minimum(earlier, tf.nn.relu(earlier + (1 - justified))) * staleness
