"""Helpers for graph loops."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf


def loose_shapes(structure: Any) -> Any:
    """Loop invariants that fix only each tensor's last axis: batches shrink, and histories grow."""

    def loosen(tensor: Any) -> tf.TensorShape:
        if isinstance(tensor, tf.TensorArray):
            return tf.TensorShape(None)
        return tf.TensorShape([None] * (tensor.shape.rank - 1) + tensor.shape[-1:].as_list())

    return tf.nest.map_structure(loosen, structure)


def take(structure: Any, rows: tf.Tensor) -> Any:
    """These rows of every tensor in a nest."""
    return tf.nest.map_structure(lambda tensor: tf.gather(tensor, rows), structure)


def compact(values: tf.Tensor, kept: tf.Tensor) -> tf.Tensor:
    """The kept values of each row of [batch, n], moved to its front and padded with 0."""
    places, counts = tf.where(kept), tf.cumsum(tf.cast(kept, tf.int64), axis=1)
    new_places = tf.stack([places[:, 0], tf.gather_nd(counts, places) - 1], axis=1)
    shape = [tf.shape(values, tf.int64)[0], tf.reduce_max(counts)]
    return tf.scatter_nd(new_places, tf.gather_nd(values, places), shape)


def in_batches(
    function: Callable[[tf.Tensor], tuple[tf.Tensor, ...]],
    sizes: tf.Tensor,  # [items], each at least 1
    budget: int,
    dtypes: tuple[tf.DType, ...],
) -> tuple[tf.Tensor, list[tf.Tensor]]:
    """Call `function` on the numbers of items of similar size, at most `budget` in all with padding, so
    that memory is bounded however many there are. Returns the order taken and its flat results, joined."""
    order = tf.argsort(sizes, direction="DESCENDING", stable=True)
    sizes = tf.gather(sizes, order)

    def advance(turn: tf.Tensor, start: tf.Tensor, arrays: list[tf.TensorArray]) -> tuple:
        end = start + tf.maximum(1, budget // sizes[start])
        results = function(order[start:end])
        return (
            turn + 1,
            end,
            [array.write(turn, tf.reshape(x, [-1])) for array, x in zip(arrays, results, strict=True)],
        )

    arrays = [
        tf.TensorArray(dtype, 1, dynamic_size=True, infer_shape=False, element_shape=[None]).write(
            0, tf.zeros([0], dtype)
        )
        for dtype in dtypes
    ]
    # Turns depend on each other only through `start`, so a few run at once, each on its own core.
    *_, arrays = tf.while_loop(
        lambda _, start, __: start < tf.size(sizes), advance, (1, 0, arrays), parallel_iterations=4
    )
    return order, [array.concat() for array in arrays]
