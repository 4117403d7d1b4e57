"""The guard against repeats and loops, which small models fall into when they are at a loss.

Writing a word w for the nth time costs, in log-probability,

    repeat_penalty * max(0, n - sum_i a_i m_i) * staleness

where a is the step's attention, and m_i is how often the source has its own token i. So a repeat that the source has
is free. Staleness rises from 0 to 1 with sum_i a_i min(1, coverage_i / m_i), the share of attention that falls on what
is already translated. So two source words may have one translation, though not twice running: then staleness is 1.

Words are compared by a rough stem, which finds "Fehler" in "Fehlerfehler". A short one, such as "die", is a repeat
only after the same token as before. A single letter is never one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfnmt.base.writing_systems import UNSPACED

STEM_LETTERS = 5
LONG_LETTERS = 4  # a character of Chinese counts as two
FRESH, STALE = 0.3, 0.75  # the shares between which staleness rises
MIXER = 1_000_003  # hashes two stems into one key


def stem_table(pieces: Sequence[str]) -> np.ndarray:
    """int32 [vocabulary, 3]: each token's stem, MIXER if it is short, and 1 if it can be a repeat."""
    texts = [piece.replace("▁", "").lower() for piece in pieces]
    rarity = {text: token for token, text in reversed(list(enumerate(texts)))}  # SentencePiece sorts by frequency

    def describe(piece: str, text: str) -> tuple[str, bool, bool]:
        if piece.startswith("<0x"):
            return text, True, False
        if UNSPACED.search(text):  # such a token may join several words; its stem is the commonest of two characters
            pairs = [text[start : start + 2] for start in range(len(text) - 1)]
            stem = min(pairs, key=lambda pair: rarity.get(pair, len(texts)), default=text)
            return stem, 2 * len(text) < LONG_LETTERS, True
        return text[:STEM_LETTERS], len(text) < LONG_LETTERS, len(piece) > 1

    stems, short, guarded = zip(*map(describe, pieces, texts), strict=True)
    numbers = np.unique(stems, return_inverse=True)[1]
    return np.stack([1 + numbers, MIXER * np.array(short), guarded], axis=1).astype(np.int32)


class History(NamedTuple):
    """What each row has written."""

    keys: tf.Tensor  # [rows, written]; equal keys are repeats
    stem: tf.Tensor  # [rows, 1], of the last token

    @classmethod
    def empty(cls, rows: tf.Tensor) -> "History":
        return cls(tf.zeros([rows, 0], tf.int32), tf.zeros([rows, 1], tf.int32))


class RepeatGuard(NamedTuple):
    table: tf.Tensor  # from `stem_table`
    multiplicity: tf.Tensor  # [batch, source], m

    @classmethod
    def of(cls, table: tf.Tensor, source: tf.Tensor) -> "RepeatGuard":
        stems = tf.gather(table, source)[:, :, 0]
        return cls(table, tf.reduce_sum(tf.cast(stems[:, :, None] == stems[:, None], tf.float32), axis=2))

    def extend(self, history: History, last: tf.Tensor) -> History:
        """Add each row's `last` token [rows]."""
        stem, mixer, _ = tf.split(tf.gather(self.table, last), 3, axis=1)
        return History(tf.concat([history.keys, stem + mixer * history.stem], axis=1), stem)

    def excess(
        self,
        words: tf.Tensor,  # [rows, n], the tokens that might come next
        history: History,
        attention: tf.Tensor,  # [rows, source], of this step
        coverage: tf.Tensor,  # [rows, source], of the earlier ones
        multiplicity: tf.Tensor,  # [rows, source]
    ) -> tf.Tensor:
        """The cost of each word [rows, n], in units of `repeat_penalty`."""
        stems, mixers, guarded = tf.unstack(tf.gather(self.table, words), axis=2)
        keys = guarded * (stems + mixers * history.stem)  # 0 matches nothing
        earlier = tf.reduce_sum(tf.cast(keys[:, :, None] == history.keys[:, None], tf.float32), axis=2)
        justified = tf.reduce_sum(attention * multiplicity, axis=1, keepdims=True)
        covered = tf.reduce_sum(attention * tf.minimum(coverage / multiplicity, 1), axis=1, keepdims=True)
        twice_running = tf.cast(keys == history.stem, tf.float32)
        staleness = tf.maximum(twice_running, tf.minimum((covered - FRESH) / (STALE - FRESH), 1))
        return tf.minimum(earlier, tf.nn.relu(earlier + (1 - justified))) * staleness
