"""The sampled softmax (Jean et al. 2015): training scores a batch's own tokens and a sample of the others.

Token v is a candidate with probability q_v, and its logit z_v is lowered by log q_v. So it stands for 1 / q_v
tokens, and the denominator Σ exp(z_v) / q_v over the candidates is an unbiased estimate of the full one.

A batch's own tokens include its sources'. The table is tied, so a source word's vector is close to its translation's,
and a model that never met it as a rival would leave it untranslated.
"""

from typing import NamedTuple

import tensorflow as tf


class Candidates(NamedTuple):
    """The columns of one batch's softmax."""

    tokens: tf.Tensor | None  # [columns], ascending; None is the whole vocabulary
    inclusion_probability: tf.Tensor  # q_v [columns]
    label_columns: tf.Tensor  # [tokens], where each label is among the columns


def sample_candidates(
    labels: tf.Tensor,  # [tokens], which are always candidates
    proposal: tf.Tensor,  # [vocabulary], in proportion to which the others are drawn
    samples: int,  # about how many others
    seed: tf.Tensor,  # int64 [2]
    rivals: tf.Tensor | None = None,  # [n], which are always candidates too
) -> Candidates:
    size = proposal.shape[0]
    own = labels if rivals is None else tf.concat([labels, rivals], axis=0)
    is_own = tf.math.unsorted_segment_sum(tf.ones_like(own, tf.float32), own, size) > 0
    others = tf.where(is_own, 0.0, proposal)
    expected_draws = tf.math.divide_no_nan(samples * others, tf.reduce_sum(others))
    probability = tf.where(is_own, 1.0, tf.minimum(1.0, expected_draws))

    chosen = tf.random.stateless_uniform([size], seed) < probability
    tokens = tf.cast(tf.where(chosen)[:, 0], tf.int32)
    columns = tf.cumsum(tf.cast(chosen, tf.int32), exclusive=True)
    return Candidates(tokens, tf.gather(probability, tokens), tf.gather(columns, labels))
