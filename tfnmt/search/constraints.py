"""The one place that says which tokens a hypothesis may take next.

Every span token of the source comes out exactly once, and a hypothesis ends within its sentence's
own limit. A span waits for earlier spans with the same id, and an ordered span for earlier ordered
ones. Both rules follow source order, so some span is always ready and search never meets a dead end.
"""

from typing import NamedTuple

import tensorflow as tf

from tfnmt.base.ids import END, IMPOSSIBLE, RESERVED
from tfnmt.search.choices import best_ordinary

CONSTRAINED = tuple(range(END, RESERVED))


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
        log_probs: tf.Tensor,  # [batch, beam, columns]
        pending: tf.Tensor,  # [batch, beam, span]
        written: tf.Tensor,  # tokens so far
        count: tf.Tensor,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Log-probabilities and columns [batch, beam, candidates]: END, the spans, and the `count` best others."""
        left = tf.reduce_sum(pending, axis=2, keepdims=True)
        spare = tf.cast(self.limit - written, tf.float32)[:, None, None] > left + 1
        best, columns = best_ordinary(log_probs, count)
        may_end = (left == 0) & (written > 0)
        allowed = tf.concat([may_end, tf.matmul(self.ready(pending), self.spans)[:, :, 1:] > 0], axis=2)
        constrained = tf.where(allowed, log_probs[:, :, END:RESERVED], IMPOSSIBLE)
        return (
            tf.concat([constrained, tf.where(spare, best, IMPOSSIBLE)], axis=2),
            tf.concat([tf.broadcast_to(CONSTRAINED, tf.shape(constrained)), columns], axis=2),
        )

    def ready(self, pending: tf.Tensor) -> tf.Tensor:
        return tf.where(tf.matmul(pending, self.precedes) == 0, pending, 0.0)

    def after(self, pending: tf.Tensor, tokens: tf.Tensor) -> tf.Tensor:
        """The spans still to come once `tokens` [batch, beam] are written."""
        same_id = tf.matmul(tf.one_hot(tokens - END, len(CONSTRAINED)), self.spans, transpose_b=True)
        return pending - self.ready(pending) * same_id
