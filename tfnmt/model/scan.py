"""The graph loop over time, for the encoder and for teacher forcing."""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf
from keras import ops

from tfnmt.base.graph_loops import loose_shapes
from tfnmt.model import deferring
from tfnmt.model.state import Tensor


def scan(
    step: Callable[[tf.Tensor, tf.Tensor, Any], tuple[Sequence[tf.Tensor], Any]],
    inputs: tf.Tensor,  # [steps, batch, width]
    state: Any,
    dtypes: Sequence[tf.DType],
    matrices: Sequence[Tensor],  # those that `step` may give to `product`
) -> list[tf.Tensor]:
    """`step` takes its number, its input and the state, and returns outputs of `dtypes` and the next
    state. The result is each output over all steps, as [steps, batch, width]."""
    steps = tf.shape(inputs)[0]
    if deferring.ENABLED.get() and not tf.executing_eagerly():
        read = deferring.defer_rows(inputs)
        deferred = {id(matrix): deferring.defer_matrix(ops.cast(matrix, inputs.dtype), steps) for matrix in matrices}
    else:
        read, deferred = tf.TensorArray(inputs.dtype, steps).unstack(inputs).read, {}

    def advance(at: tf.Tensor, state: Any, arrays: list[tf.TensorArray]) -> tuple:
        with deferring.assigned(deferring.IN_STEP, (at, dict(deferred))):
            outputs, state = step(at, read(at), state)
        return at + 1, state, [array.write(at, output) for array, output in zip(arrays, outputs, strict=True)]

    first = (tf.constant(0), state, [tf.TensorArray(dtype, steps) for dtype in dtypes])
    *_, arrays = tf.while_loop(lambda at, *_: at < steps, advance, first, loose_shapes(first), maximum_iterations=steps)
    return [array.stack() for array in arrays]
