"""The probability of a given target, by the same steps that search takes."""

from typing import Any

import tensorflow as tf

from tfnmt.base.graph_loops import loose_shapes
from tfnmt.base.ids import PAD, START
from tfnmt.search.interface import Searchable


def forced_log_probs(model: Searchable, source: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
    """log P(target | source) [batch], holding one step's vocabulary scores at a time."""
    previous = tf.pad(target, [[0, 0], [1, 0]], constant_values=START)

    def advance(at: tf.Tensor, state: Any, total: tf.Tensor) -> tuple:
        log_probs, state, _ = step(previous[:, at], state, memory)
        chosen = tf.gather(log_probs[:, 0], target[:, at], batch_dims=1)
        return at + 1, state, total + tf.where(target[:, at] != PAD, chosen, 0.0)

    step, state, memory = model.begin(source)
    first = (tf.constant(0), state, tf.zeros(tf.shape(source)[:1]))
    return tf.while_loop(lambda at, *_: at < tf.shape(target)[1], advance, first, loose_shapes(first))[2]
