"""What a look-up in a memory returns."""

from typing import NamedTuple

import tensorflow as tf

from tfnmt.memory.similarity import MATCHES


class Matches(NamedTuple):
    """The closest entries to each text, best first. All are [texts, MATCHES], and blank where there is none."""

    source: tf.Tensor
    target: tf.Tensor
    similarity: tf.Tensor  # from 0 to 1, where only the text itself has 1
    approved: tf.Tensor  # the text's finished translation, where the entry supplies one

    @classmethod
    def none(cls, texts: tf.Tensor | int) -> Matches:
        blank = tf.fill([texts, MATCHES], "")
        return cls(blank, blank, tf.zeros([texts, MATCHES]), blank)

    def of(self, texts: tf.Tensor) -> Matches:
        """The matches of the texts with these numbers."""
        return Matches(*(tf.gather(field, texts) for field in self))

    def before(self, others: Matches) -> Matches:
        """The closest of both. These win ties."""
        both = Matches(*(tf.concat(fields, axis=1) for fields in zip(self, others, strict=True)))
        closest = tf.math.top_k(both.similarity, MATCHES).indices
        return Matches(*(tf.gather(field, closest, batch_dims=1) for field in both))
