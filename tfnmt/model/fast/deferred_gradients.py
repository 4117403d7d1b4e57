"""Cheaper gradients for a matrix that stays fixed through a loop.

If each step computes y_t = x_t W, then the gradient of W is Σ_t x_tᵀ dy_t. Left alone, TensorFlow makes one thin
product at each step back, and adds a matrix of W's size to a total. Here the steps only hand out x_t and dy_t,
and a single product after the loop gives the same sum:

    dW = [x_1; …; x_T]ᵀ [dy_1; …; dy_T]

Nothing but a gradient can leave a backward loop. So each step reads a zero from a list and ignores it, and
hands out a tensor by calling it the gradient of that zero.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, NamedTuple

import tensorflow as tf
from keras import ops

from tfnmt.model.fast.read_once import already_read
from tfnmt.model.fast.strides import multiplier
from tfnmt.model.state import Tensor


class Deferred(NamedTuple):
    """A tensor whose gradient is put together after the loop."""

    value: tf.Tensor  # cut off from gradients
    lists: list[tf.Tensor]  # whose gradients collect what the steps hand out

    @classmethod
    def of(cls, tensor: tf.Tensor, steps: tf.Tensor, count: int, gradient: Callable[..., tf.Tensor]) -> Deferred:
        """Each step hands out `count` tensors. `gradient` gets each of them stacked, as [steps, ...]."""
        kind = {"element_shape": -1, "element_dtype": tensor.dtype}

        def gather(*lists: tf.Tensor) -> tf.Tensor:
            return gradient(*(tf.raw_ops.TensorListStack(input_handle=handle, **kind) for handle in lists))

        @tf.custom_gradient
        def empty(_: tf.Tensor) -> tuple:
            return [tf.raw_ops.TensorListReserve(num_elements=steps, **kind) for _ in range(count)], gather

        return cls(tf.stop_gradient(tensor), empty(tensor))

    def slots(self, step: tf.Tensor) -> list[tf.Tensor]:
        """Zeros, whose gradients are what this step hands out."""
        scalar = tf.compat.v1.placeholder_with_default(tf.zeros([0], tf.int32), [None])  # hidden from shape checks
        kind = {"element_shape": scalar, "element_dtype": self.value.dtype}
        return [tf.raw_ops.TensorListGetItem(input_handle=handle, index=step, **kind) for handle in self.lists]


class DeferredMatrix(NamedTuple):
    matrix: Deferred
    times: Callable[[tf.Tensor], tf.Tensor]  # x W
    times_transpose: Callable[[tf.Tensor], tf.Tensor]  # dy Wᵀ, which each step back needs


class Turn(NamedTuple):
    """The turn of a loop that is being traced."""

    step: tf.Tensor
    matrices: dict[int, DeferredMatrix]  # by the `id` of each matrix that this turn has not yet used


ENABLED = ContextVar("enabled", default=False)
TURN = ContextVar[Turn | None]("turn", default=None)


@contextmanager
def assigned(variable: ContextVar, value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def deferring(enabled: bool = True) -> AbstractContextManager:
    """Loops traced in here defer their gradients. XLA cannot compile them, and an export has no use for them."""
    return assigned(ENABLED, enabled)


def defer_rows(inputs: tf.Tensor) -> Callable[[tf.Tensor], tf.Tensor]:
    """A function that gives `inputs[step]` inside the loop."""
    deferred = Deferred.of(inputs, tf.shape(inputs)[0], 1, lambda rows: tf.reshape(rows, tf.shape(inputs)))

    def read(step: tf.Tensor) -> tf.Tensor:
        handing_out = tf.custom_gradient(lambda _: (deferred.value[step], lambda dy: dy))
        return handing_out(*deferred.slots(step))

    return read


def defer_matrix(matrix: tf.Tensor, steps: tf.Tensor) -> DeferredMatrix:
    """For a matrix [k, n], or for one [batch, k, n] of each sentence's own."""

    def gradient(inputs: tf.Tensor, dy: tf.Tensor) -> tf.Tensor:
        if matrix.shape.rank == 3:
            inputs, dy = tf.transpose(inputs, [1, 0, 2, 3]), tf.transpose(dy, [1, 0, 2, 3])
        *batch, k, n = tf.unstack(tf.shape(matrix))
        inputs, dy = tf.reshape(inputs, [*batch, -1, k]), tf.reshape(dy, [*batch, -1, matrix.shape[-1] or n])
        return multiplier(dy)(inputs, transpose_a=True)

    deferred = Deferred.of(matrix, steps, 2, gradient)
    times = multiplier(deferred.value)
    if matrix.dtype == tf.float32 and matrix.shape.rank == 2:
        # In float32, oneDNN's product of a few rows is much slower when it has to transpose.
        return DeferredMatrix(deferred, times, multiplier(tf.transpose(deferred.value)))
    return DeferredMatrix(deferred, times, partial(times, transpose_b=True))


def matmul(inputs: Tensor, matrix: Tensor) -> Tensor:
    """The matrix product [rows, k] × [k, n], or [batch, rows, k] × [batch, k, n], in the precision of `inputs`.

    Inside a `scan` that was told of `matrix`, its gradient is deferred.
    """
    if (read := already_read(matrix)) and read.value.dtype == inputs.dtype:
        return read.times(inputs)
    turn = TURN.get()
    if turn is None or id(matrix) not in turn.matrices:
        return ops.matmul(inputs, ops.cast(matrix, inputs.dtype))
    deferred, times, times_transpose = turn.matrices.pop(id(matrix))  # a second use in one step takes the plain way

    @tf.custom_gradient
    def handing_out(inputs: tf.Tensor, *_: tf.Tensor) -> tuple:
        return times(inputs), lambda dy: (times_transpose(dy), inputs, dy)

    return handing_out(inputs, *deferred.slots(turn.step))
