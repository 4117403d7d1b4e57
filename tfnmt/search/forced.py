"""The probability of a given target, by the same steps that search takes."""

from typing import Any

import tensorflow as tf

from tfnmt.base.graph_loops import loose_shapes
from tfnmt.base.ids import PAD, START
from tfnmt.model.searching import LiveRows
from tfnmt.search.candidates import CandidateTables
from tfnmt.search.interface import Searchable


def forced_token_log_probs(
    model: Searchable, source: tf.Tensor, target: tf.Tensor, tables: CandidateTables | None = None
) -> tf.Tensor:
    """log P(y_t | y_<t, source) [batch, target], and 0 at padding. Only one step's softmax is held at a time.

    With `tables`, the softmax is search's quicker one, over the source's candidates and the target's words. The
    figure of a token that the source may not write then means nothing.
    """
    candidates = None if tables is None else tables(source, target)
    columns = target if tables is None or candidates is None else tables.columns_of(target, candidates)
    step, state, memory, _ = model.initialize(source, candidates and candidates.columns)
    previous = tf.pad(target, [[0, 0], [1, 0]], constant_values=START)
    rows = LiveRows.of(tf.fill([tf.shape(target)[0], 1], True))

    def advance(position: tf.Tensor, state: Any, so_far: tf.Tensor) -> tuple:
        log_probs, state, _ = step(previous[:, position], state, memory, rows)
        chosen = tf.gather(log_probs, columns[:, position], batch_dims=1)
        return position + 1, state, tf.concat([so_far, chosen[None]], axis=0)

    first = (tf.constant(0), state, tf.zeros([0, tf.shape(target)[0]]))
    *_, log_probs = tf.while_loop(
        lambda position, *_: position < tf.shape(target)[1], advance, first, loose_shapes(first)
    )
    return tf.where(target != PAD, tf.transpose(log_probs), 0.0)


def forced_log_probs(model: Searchable, source: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
    """log P(target | source) [batch]."""
    return tf.reduce_sum(forced_token_log_probs(model, source, target), axis=1)
