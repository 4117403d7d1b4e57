"""The one place that says which tokens a hypothesis may take next.

Every span token of the source comes out exactly once, and a hypothesis ends within its sentence's
own limit. A span waits for earlier spans with the same id, and an ordered span for earlier ordered
ones. Both rules follow source order, so some span is always ready and search never meets a dead end.
"""

from typing import NamedTuple

import tensorflow as tf

from tfnmt.ids import END, IMPOSSIBLE, RESERVED

CONSTRAINED = tuple(range(END, RESERVED))
BLOCK = 32


def top_k(scores: tf.Tensor, count: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Along the last of three axes. The best scores lie in the blocks with the highest maxima, and
    those are much quicker to find than TensorFlow's top_k is over a whole vocabulary."""
    batch, beam, size = tf.unstack(tf.shape(scores))
    padded = tf.pad(scores, [[0, 0], [0, 0], [0, -size % BLOCK]], constant_values=IMPOSSIBLE)
    blocks = tf.reshape(padded, [batch, beam, -1, BLOCK])
    chosen = tf.math.top_k(tf.reduce_max(blocks, axis=3), tf.minimum(count, tf.shape(blocks)[2])).indices
    best, places = tf.math.top_k(
        tf.reshape(tf.gather(blocks, chosen, batch_dims=2), [batch, beam, -1]), tf.minimum(count, size)
    )
    return best, tf.gather(chosen, places // BLOCK, batch_dims=2) * BLOCK + places % BLOCK


class Constraints(NamedTuple):
    limit: tf.Tensor  # [batch], the most tokens, END included
    spans: tf.Tensor  # [batch, span, len(CONSTRAINED)], one-hot ids; zeros are padding
    precedes: tf.Tensor  # [batch, span, span], 1 where the first span must come before the second

    @classmethod
    def of(cls, limit: tf.Tensor, span_ids: tf.Tensor, ordered: tf.Tensor) -> "Constraints":
        """From each sentence's span ids [batch, span] in source order, padded with PAD, and their flags."""
        places = tf.range(tf.shape(span_ids)[1])
        related = (span_ids[:, :, None] == span_ids[:, None]) | (ordered[:, :, None] & ordered[:, None])
        spans = tf.one_hot(span_ids - END, len(CONSTRAINED))
        room = tf.cast(tf.reduce_sum(spans, axis=[1, 2]), tf.int32) + 2
        return cls(tf.maximum(limit, room), spans, tf.cast(related & (places[:, None] < places), tf.float32))

    def pending(self) -> tf.Tensor:
        """The spans still to come, at the start: [batch, 1, span]."""
        return tf.reduce_sum(self.spans, axis=2)[:, None]

    def candidates(
        self,
        log_probs: tf.Tensor,  # [batch, beam, vocabulary]
        pending: tf.Tensor,  # [batch, beam, span]
        written: tf.Tensor,  # tokens so far
        first_ordinary: int,
        count: tf.Tensor,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Log-probabilities and ids [batch, beam, candidates]: END, the spans, and the `count` best others."""
        left = tf.reduce_sum(pending, axis=2, keepdims=True)
        spare = tf.cast(self.limit - written, tf.float32)[:, None, None] > left + 1
        best, ids = top_k(log_probs[:, :, first_ordinary:], count)
        may_end = (left == 0) & (written > 0)
        allowed = tf.concat([may_end, tf.matmul(self.ready(pending), self.spans)[:, :, 1:] > 0], axis=2)
        constrained = tf.where(allowed, log_probs[:, :, END:RESERVED], IMPOSSIBLE)
        return (
            tf.concat([constrained, tf.where(spare, best, IMPOSSIBLE)], axis=2),
            tf.concat([tf.broadcast_to(CONSTRAINED, tf.shape(constrained)), ids + first_ordinary], axis=2),
        )

    def ready(self, pending: tf.Tensor) -> tf.Tensor:
        return tf.where(tf.matmul(pending, self.precedes) == 0, pending, 0.0)

    def after(self, pending: tf.Tensor, tokens: tf.Tensor) -> tf.Tensor:
        """The spans still to come once `tokens` [batch, beam] are written."""
        same_id = tf.matmul(tf.one_hot(tokens - END, len(CONSTRAINED)), self.spans, transpose_b=True)
        return pending - self.ready(pending) * same_id
