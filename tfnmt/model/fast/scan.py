"""The graph loop over time, for the encoder and for teacher forcing."""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf
from keras import ops

from tfnmt.base.graph_loops import loose_shapes
from tfnmt.model.fast.deferred_gradients import ENABLED, TURN, Turn, assigned, defer_matrix, defer_rows
from tfnmt.model.state import Tensor


def scan(
    step: Callable[[tf.Tensor, tf.Tensor, Any], tuple[Sequence[tf.Tensor], Any]],
    inputs: tf.Tensor,  # [steps, batch, width]
    state: Any,  # a nest of tensors
    dtypes: Sequence[tf.DType],  # of the step's outputs
    fixed: Sequence[Tensor],  # weights and tensors that every step multiplies by; see `deferred_gradients.py`
) -> list[tf.Tensor]:
    """Each output of `step` over all steps, as [steps, batch, width]. It computes

    for t in range(steps):
        outputs[t], state = step(t, inputs[t], state)
    """
    steps = tf.shape(inputs)[0]
    if ENABLED.get() and not tf.executing_eagerly():
        read = defer_rows(inputs)
        matrices = [tensor for tensor in fixed if len(tensor.shape) > 1]
        deferred = {id(matrix): defer_matrix(ops.cast(matrix, inputs.dtype), steps) for matrix in matrices}
    else:
        read = tf.TensorArray(inputs.dtype, steps).unstack(inputs).read
        deferred = {}

    def advance(t: tf.Tensor, state: Any, arrays: list[tf.TensorArray]) -> tuple:
        with assigned(TURN, Turn(t, dict(deferred))):
            outputs, state = step(t, read(t), state)
        return t + 1, state, [array.write(t, output) for array, output in zip(arrays, outputs, strict=True)]

    first = (tf.constant(0), state, [tf.TensorArray(dtype, steps) for dtype in dtypes])
    *_, arrays = tf.while_loop(lambda t, *_: t < steps, advance, first, loose_shapes(first), maximum_iterations=steps)
    return [array.stack() for array in arrays]
