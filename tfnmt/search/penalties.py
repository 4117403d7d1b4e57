"""How finished hypotheses of different lengths are ranked."""

import tensorflow as tf

from tfnmt.config.search import SearchConfig


def final_scores(log_probs: tf.Tensor, length: tf.Tensor, coverage: tf.Tensor, config: SearchConfig) -> tf.Tensor:
    """s = log P / length^alpha + beta * sum_i log(min(coverage_i, 1))

    The second term is the coverage penalty of Wu et al. 2016, "Google's neural machine translation system".

    Args:
        log_probs: [batch, beam].
        length: In tokens, END included.
        coverage: [batch, beam, source], the attention that each position has had in all; at least 1 at padding.
    """
    scores = log_probs / length**config.length_penalty
    if config.coverage_penalty:
        neglect = tf.reduce_sum(tf.math.log(tf.clip_by_value(coverage, 1e-6, 1.0)), axis=2)
        scores += config.coverage_penalty * neglect
    return scores
