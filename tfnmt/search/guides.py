"""Draws search towards given translations, such as those of a translation memory's close matches.

After Zhang et al. 2018, "Guiding neural machine translation with retrieved translation pieces", without their word
alignments. For each place in the guides, r is the length of the stretch that a hypothesis has just copied up to
there. The token at that place gains

    weight * clip(1.5 r, 0.3, 4)

in log-probability, until it has been copied together with the token before it: a guide must not loop. A token takes
its largest gain, and the distribution is normalised again.
"""

from typing import NamedTuple

import tensorflow as tf

from tfnmt.base.graph_loops import take
from tfnmt.model.searching import LiveRows

GAIN_A_TOKEN, LEAST_GAIN, MOST_GAIN = 1.5, 0.3, 4.0


class Guides(NamedTuple):
    """For each sentence, any number of translations in one row, each ending in END."""

    tokens: tf.RaggedTensor  # int32 [sentences, None]
    weights: tf.RaggedTensor  # float32 [sentences, None]; a token of weight 0 gains nothing, and adds no candidate


class Copied(NamedTuple):
    """How far each row has followed its guides. Both are [rows, places]."""

    stretch: tf.Tensor  # r
    spent: tf.Tensor  # the place gains no more


class BatchGuides(NamedTuple):
    """All are [batch, places]."""

    previous: tf.Tensor  # the token before each place
    columns: tf.Tensor
    weights: tf.Tensor

    @classmethod
    def of(cls, tokens: tf.Tensor, columns: tf.Tensor, weights: tf.Tensor) -> BatchGuides:
        """A token in column 0 is no candidate, so it gains nothing."""
        return cls(shifted(tokens), columns, tf.where(columns > 0, weights, 0.0))

    @classmethod
    def none(cls, batch: tf.Tensor) -> BatchGuides:
        return cls(tf.zeros([batch, 0], tf.int32), tf.zeros([batch, 0], tf.int32), tf.zeros([batch, 0]))

    def nothing_copied(self) -> Copied:
        return Copied(tf.zeros_like(self.weights), tf.zeros_like(self.weights, tf.bool))

    def apply(
        self,
        log_probs: tf.Tensor,  # [rows, columns]
        copied: Copied,  # before the last token
        last: tf.Tensor,  # [rows]
        rows: LiveRows,
    ) -> tuple[tf.Tensor, Copied]:
        """The guided log-probabilities, and what is copied after the last token."""

        def guide() -> tuple[tf.Tensor, Copied]:
            previous, columns, weights = take(self, rows.sentence)
            stretch = (shifted(copied.stretch) + 1) * tf.cast(previous == last[:, None], tf.float32)
            spent = copied.spent | tf.pad(stretch[:, 1:] >= 2, [[0, 0], [0, 1]])
            gains = tf.where(spent, 0.0, weights * tf.clip_by_value(GAIN_A_TOKEN * stretch, LEAST_GAIN, MOST_GAIN))

            row = tf.broadcast_to(tf.range(tf.size(last))[:, None], tf.shape(columns))
            places = tf.stack([row, columns], axis=2)
            raised = tf.tensor_scatter_nd_max(log_probs, places, tf.gather_nd(log_probs, places) + gains)
            return tf.nn.log_softmax(raised), Copied(stretch, spent)

        return tf.cond(tf.size(self.weights) > 0, guide, lambda: (log_probs, copied))


def shifted(tensor: tf.Tensor) -> tf.Tensor:
    """[batch, n], moved one place to the right, with 0 in front."""
    return tf.pad(tensor, [[0, 0], [1, 0]])[:, :-1]
