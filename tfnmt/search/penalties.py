"""How finished hypotheses of different lengths are ranked."""

import tensorflow as tf

from tfnmt.config import SearchConfig


def final_scores(
    log_probs: tf.Tensor,  # [batch, beam]
    lengths: tf.Tensor,  # [batch, beam], END included
    attended: tf.Tensor,  # [batch, beam, source], attention summed over steps; padding starts at 1
    config: SearchConfig,
) -> tf.Tensor:
    scores = log_probs / tf.cast(tf.maximum(lengths, 1), tf.float32) ** config.length_penalty
    if config.coverage_penalty:  # Wu et al. 2016
        neglect = tf.reduce_sum(tf.math.log(tf.clip_by_value(attended, 1e-6, 1.0)), axis=2)
        scores += config.coverage_penalty * neglect
    return scores
