"""Draws search towards given translations, such as those of a translation memory's close matches.

After Zhang et al. 2018, "Guiding neural machine translation with retrieved translation pieces", without their word
alignments. For each place in the guides, r is the length of the stretch that a hypothesis has just copied up to
there. The token at that place gains

    weight * min(r + 1, 4)

in log-probability. A token takes its largest gain, and the distribution is normalised again.
"""

from typing import NamedTuple

import tensorflow as tf

from tfnmt.model.searching import LiveRows

LONGEST_NGRAM = 4.0


class Guides(NamedTuple):
    """For each sentence, any number of translations in one row, each ending in END."""

    tokens: tf.RaggedTensor  # int32 [sentences, None]
    weights: tf.RaggedTensor  # float32 [sentences, None]; a token of weight 0 gains nothing, and adds no candidate


class BatchGuides(NamedTuple):
    """All are [batch, places]."""

    previous: tf.Tensor  # the token before each place
    columns: tf.Tensor
    weights: tf.Tensor

    @classmethod
    def of(cls, tokens: tf.Tensor, columns: tf.Tensor, weights: tf.Tensor) -> "BatchGuides":
        """A token in column 0 is no candidate, so it gains nothing."""
        return cls(shifted(tokens), columns, tf.where(columns > 0, weights, 0.0))

    @classmethod
    def none(cls, batch: tf.Tensor) -> "BatchGuides":
        return cls(tf.zeros([batch, 0], tf.int32), tf.zeros([batch, 0], tf.int32), tf.zeros([batch, 0]))

    def apply(
        self,
        log_probs: tf.Tensor,  # [rows, columns]
        copied: tf.Tensor,  # [rows, places], r before the last token
        last: tf.Tensor,  # [rows]
        rows: LiveRows,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The guided log-probabilities, and r after the last token."""

        def guide() -> tuple[tf.Tensor, tf.Tensor]:
            previous, columns, weights = (tf.gather(tensor, rows.sentence) for tensor in self)
            now_copied = (shifted(copied) + 1) * tf.cast(previous == last[:, None], tf.float32)
            gains = weights * tf.minimum(now_copied + 1, LONGEST_NGRAM)
            row = tf.broadcast_to(tf.range(tf.size(last))[:, None], tf.shape(columns))
            places = tf.stack([row, columns], axis=2)
            raised = tf.tensor_scatter_nd_max(log_probs, places, tf.gather_nd(log_probs, places) + gains)
            return tf.nn.log_softmax(raised), now_copied

        return tf.cond(tf.size(self.weights) > 0, guide, lambda: (log_probs, copied))


def shifted(tensor: tf.Tensor) -> tf.Tensor:
    """[batch, n], moved one place to the right, with 0 in front."""
    return tf.pad(tensor, [[0, 0], [1, 0]])[:, :-1]
