"""The terms of the training loss. With logits z and label y, each target token costs

    -log softmax(z)_y               the cross-entropy
    + ε (z_y - mean_v z_v)          `label_smoothing_term`
    + α KL(p̄ ‖ softmax(z))          consistency, after R-Drop (Liang et al. 2021)

and each sentence adds λ times `doubly_stochastic_loss`. For consistency, training takes a pair twice under
different dropout masks, and p̄ is the softmax of the two passes' mean logits. That term and the cross-entropy
are the ones that need every logit, so `fast/cross_entropy.py` computes them together.
"""

from typing import NamedTuple

import tensorflow as tf

from tfnmt.model.sampled_softmax import Candidates


class Losses(NamedTuple):
    """Scalars, summed over a batch."""

    total: tf.Tensor  # what training minimises
    cross_entropy: tf.Tensor  # the negative log-likelihood alone, for perplexity


def label_smoothing_term(
    features: tf.Tensor,  # [tokens, embedding_size]
    table: tf.Tensor,  # [columns, embedding_size]
    bias: tf.Tensor,  # [columns]
    candidates: Candidates,
) -> tf.Tensor:  # [tokens]
    """z_y - mean_v z_v. Label smoothing (Szegedy et al. 2016) spreads ε of each label over the vocabulary, and

        -(1 - ε) log p_y - ε mean_v log p_v  =  -log p_y + ε (z_y - mean_v z_v).

    The mean logit is the logit of the table's mean row, so it needs no pass over the logits.
    """
    features, table = tf.cast(features, tf.float32), tf.cast(table, tf.float32)
    stands_for = 1 / candidates.inclusion_probability
    share = stands_for / tf.reduce_sum(stands_for)  # of the vocabulary, [columns]
    row_gap = tf.gather(table, candidates.label_columns) - tf.matmul(share[None], table)
    bias_gap = tf.gather(bias, candidates.label_columns) - tf.reduce_sum(share * bias)
    return tf.reduce_sum(features * row_gap, axis=1) + bias_gap


def doubly_stochastic_loss(
    attention: tf.Tensor,  # [batch, target, source]
    source_mask: tf.Tensor,  # [batch, source], true at real positions
    target_mask: tf.Tensor,  # [batch, target]
    fertility: tf.Tensor | float = 1.0,  # [batch, source]
) -> tf.Tensor:
    """Σ_i (1 - Σ_t a_ti)², summed over the batch (Xu et al. 2015). A learned fertility may replace the 1.

    The softmax makes each step's weights sum to 1. This asks the same of each source position's.
    """
    coverage = tf.reduce_sum(tf.where(target_mask[..., None], attention, 0.0), axis=1)  # [batch, source]
    counted = source_mask & target_mask[:, :1]  # a row with no target only fills up a batch
    return tf.reduce_sum(tf.where(counted, tf.square(fertility - coverage), 0.0))
