"""Shapes for graph loops."""

from typing import Any

import tensorflow as tf


def loose_shapes(structure: Any) -> Any:
    """Loop invariants that fix only each tensor's last axis: batches shrink, and histories grow."""

    def loosen(tensor: Any) -> tf.TensorShape:
        if isinstance(tensor, tf.TensorArray):
            return tf.TensorShape(None)
        return tf.TensorShape([None] * (tensor.shape.rank - 1) + tensor.shape[-1:].as_list())

    return tf.nest.map_structure(loosen, structure)
