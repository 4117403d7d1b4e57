"""How finished hypotheses are ranked, after Wu et al. 2016, "Google's neural machine translation system".

    score   = (log P + omission_penalty * neglect) / length^length_penalty + coverage_penalty * neglect
    neglect = sum_i log clip(coverage_i, 0.01, 1)

Coverage is the attention that a source position has had in all. The last term is Wu et al.'s own. The same term
inside the division weighs alike at any length and under any length penalty, so it is the one that is on by default.
"""

import tensorflow as tf

from tfnmt.config.search import SearchConfig

LEAST_COVERAGE = 0.01


def final_scores(
    log_probs: tf.Tensor,  # [batch, beam]
    length: tf.Tensor,  # in tokens, END included
    coverage: tf.Tensor,  # [batch, beam, source], 1 at padding
    config: SearchConfig,
) -> tf.Tensor:
    neglect = tf.reduce_sum(tf.math.log(tf.clip_by_value(coverage, LEAST_COVERAGE, 1.0)), axis=2)
    scores = (log_probs + config.omission_penalty * neglect) / length**config.length_penalty
    return scores + config.coverage_penalty * neglect if config.coverage_penalty else scores
