"""The tokens that a batch's search scores: the union of its sentences' shortlists, masked for each."""

from typing import NamedTuple

import tensorflow as tf

from tfnmt.base.ids import IMPOSSIBLE, PAD

BLOCK = 32
HEAD = 8 * BLOCK  # the first columns, in which no ordinary token is ever chosen
BUCKET = 8 * BLOCK  # oneDNN builds a kernel for each shape, so the columns come in few sizes


class Choices(NamedTuple):
    tokens: tf.Tensor  # [columns]. An id before the first ordinary one is its own column
    offsets: tf.Tensor  # [batch, 1, columns], added to the logits; IMPOSSIBLE where a sentence may not use one

    @classmethod
    def of(cls, allowed: tf.Tensor, first_ordinary: int) -> "Choices":
        """From flags [batch, vocabulary]. Ids before `first_ordinary` are scored whatever their flags.

        The rest of the head holds an even sample of the vocabulary, which stands in the softmax's
        denominator for all that is not allowed. Without it, a model at a loss would look sure of itself.
        """
        size, room = tf.shape(allowed)[1], HEAD - first_ordinary
        sample = first_ordinary + tf.range(room) * (size - first_ordinary) // room
        share = tf.math.log(tf.cast((size - first_ordinary) / room, tf.float32))
        ordinary = tf.cast(tf.where(tf.reduce_any(allowed[:, first_ordinary:], axis=0))[:, 0], tf.int32)
        ordinary += first_ordinary
        offsets = [
            tf.zeros_like(allowed[:, :first_ordinary], tf.float32),
            tf.where(tf.gather(allowed, sample, axis=1), IMPOSSIBLE, share),
            tf.where(tf.gather(allowed, ordinary, axis=1), 0.0, IMPOSSIBLE),
        ]
        tail = [0, -(HEAD + tf.size(ordinary)) % BUCKET]
        tokens = tf.pad(tf.concat([tf.range(first_ordinary), sample, ordinary], axis=0), [tail], constant_values=PAD)
        return cls(tokens, tf.pad(tf.concat(offsets, axis=1), [[0, 0], tail], constant_values=IMPOSSIBLE)[:, None])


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
