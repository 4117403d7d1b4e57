"""The tokens that a batch's search scores: the union of its sentences' shortlists, masked for each."""

from typing import NamedTuple

import tensorflow as tf

from tfnmt.ids import IMPOSSIBLE, PAD

BLOCK = 32
HEAD = 2 * BLOCK  # the first columns, for the ids that are not ordinary tokens
BUCKET = 8 * BLOCK  # oneDNN builds a kernel for each shape, so the columns come in few sizes


class Choices(NamedTuple):
    tokens: tf.Tensor  # [columns]. An id before the first ordinary one is its own column
    excluded: tf.Tensor  # [batch, 1, columns]: 0 where the sentence may use a column, else IMPOSSIBLE

    @classmethod
    def of(cls, allowed: tf.Tensor, first_ordinary: int) -> "Choices":
        """From flags [batch, vocabulary]. Ids before `first_ordinary` are scored whatever their flags."""
        ordinary = tf.cast(tf.where(tf.reduce_any(allowed[:, first_ordinary:], axis=0))[:, 0], tf.int32)
        ordinary += first_ordinary
        gap, tail = HEAD - first_ordinary, -(HEAD + tf.size(ordinary)) % BUCKET
        head = tf.pad(tf.ones_like(allowed[:, :first_ordinary]), [[0, 0], [0, gap]])
        flags = tf.pad(tf.concat([head, tf.gather(allowed, ordinary, axis=1)], axis=1), [[0, 0], [0, tail]])
        tokens = tf.concat([tf.range(first_ordinary), tf.fill([gap], PAD), ordinary, tf.fill([tail], PAD)], axis=0)
        return cls(tokens, tf.where(flags, 0.0, IMPOSSIBLE)[:, None])


def best_ordinary(scores: tf.Tensor, count: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The highest of scores [batch, beam, columns] after the head, and their columns. They lie in the
    blocks with the highest maxima, which are much quicker to find than TensorFlow's top_k of all is."""
    batch, beam, _ = tf.unstack(tf.shape(scores))
    blocks, skipped = tf.reshape(scores, [batch, beam, -1, BLOCK]), HEAD // BLOCK
    maxima = tf.reduce_max(blocks, axis=3)[:, :, skipped:]
    chosen = tf.math.top_k(maxima, tf.minimum(count, tf.shape(maxima)[2])).indices + skipped
    inside = tf.reshape(tf.gather(blocks, chosen, batch_dims=2), [batch, beam, -1])
    best, places = tf.math.top_k(inside, tf.minimum(count, tf.shape(inside)[2]))
    return best, tf.gather(chosen, places // BLOCK, batch_dims=2) * BLOCK + places % BLOCK
