"""How finished hypotheses of different lengths are ranked."""

import tensorflow as tf

from tfnmt.config.search import SearchConfig


def final_scores(
    log_probs: tf.Tensor,  # [batch, beam]
    lengths: tf.Tensor,  # [batch, beam], END included
    attention: tf.Tensor,  # [batch, beam, length, source]
    real: tf.Tensor,  # [batch, source], false at padding
    config: SearchConfig,
) -> tf.Tensor:
    scores = log_probs / tf.cast(tf.maximum(lengths, 1), tf.float32) ** config.length_penalty
    if config.coverage_penalty:  # Wu et al. 2016
        attended = tf.clip_by_value(tf.reduce_sum(attention, axis=2), 1e-6, 1.0)
        neglect = tf.reduce_sum(tf.where(real[:, None], tf.math.log(attended), 0.0), axis=2)
        scores += config.coverage_penalty * neglect
    return scores
