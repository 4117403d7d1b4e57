"""Cheaper gradients for tensors that stay fixed through a loop.

Left alone, each step back works out its own share of such a gradient, and adds it to a total. Here the
steps only hand out what the shares are made of, and one large operation after the loop does the rest.
What is handed out leaves the loop as the gradient of a list, which the forward pass reads and ignores.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import tensorflow as tf
from keras import ops

from tfnmt.model.state import Tensor


class Deferred(NamedTuple):
    value: tf.Tensor  # cut off from gradients
    lists: list[tf.Tensor]

    @classmethod
    def of(cls, tensor: tf.Tensor, steps: tf.Tensor, count: int, gradient: Callable[..., tf.Tensor]) -> "Deferred":
        """Each step hands out `count` tensors. `gradient` gets each of them stacked, as [steps, ...]."""
        kind = {"element_shape": -1, "element_dtype": tensor.dtype}

        def gather(*lists: tf.Tensor) -> tf.Tensor:
            return gradient(*(tf.raw_ops.TensorListStack(input_handle=handle, **kind) for handle in lists))

        @tf.custom_gradient
        def empty(_: tf.Tensor) -> tuple:
            return [tf.raw_ops.TensorListReserve(num_elements=steps, **kind) for _ in range(count)], gather

        return cls(tf.stop_gradient(tensor), empty(tensor))

    def slots(self, at: tf.Tensor) -> list[tf.Tensor]:
        """Zeros, whose gradients are what step `at` hands out."""
        scalar = tf.compat.v1.placeholder_with_default(tf.zeros([0], tf.int32), [None])  # hidden from shape checks
        kind = {"element_shape": scalar, "element_dtype": self.value.dtype}
        return [tf.raw_ops.TensorListGetItem(input_handle=handle, index=at, **kind) for handle in self.lists]


ENABLED = ContextVar("enabled", default=False)
IN_STEP = ContextVar[tuple[tf.Tensor, dict[int, Deferred]] | None]("in_step", default=None)  # matrices, by id


@contextmanager
def assigned(variable: ContextVar, value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def defer_rows(inputs: tf.Tensor) -> Callable[[tf.Tensor], tf.Tensor]:
    """A function that gives `inputs[at]` inside the loop."""
    deferred = Deferred.of(inputs, tf.shape(inputs)[0], 1, lambda rows: tf.reshape(rows, tf.shape(inputs)))
    return lambda at: tf.custom_gradient(lambda _: (deferred.value[at], lambda dy: dy))(*deferred.slots(at))


def defer_matrix(matrix: tf.Tensor, steps: tf.Tensor) -> Deferred:
    def gradient(*stacked: tf.Tensor) -> tf.Tensor:
        if matrix.shape.rank == 3:  # each sentence has a matrix of its own
            stacked = tuple(tf.transpose(steps_first, [1, 0, 2, 3]) for steps_first in stacked)
        *batch, k, n = tf.unstack(tf.shape(matrix))
        inputs, dy = tf.reshape(stacked[0], [*batch, -1, k]), tf.reshape(stacked[1], [*batch, -1, n])
        return tf.matmul(inputs, dy, transpose_a=True)

    return Deferred.of(matrix, steps, 2, gradient)


def product(inputs: Tensor, matrix: Tensor) -> Tensor:
    """[rows, k] times [k, n], or [batch, rows, k] times [batch, k, n]."""
    at, matrices = IN_STEP.get() or (None, {})
    if id(matrix) not in matrices:
        return ops.matmul(inputs, matrix)
    deferred = matrices.pop(id(matrix))  # a second use in one step takes the plain way

    @tf.custom_gradient
    def handing_out(inputs: tf.Tensor, *_: tf.Tensor) -> tuple:
        def back(dy: tf.Tensor) -> tuple:
            return tf.matmul(dy, deferred.value, transpose_b=True), inputs, dy

        return tf.matmul(inputs, deferred.value), back

    return handing_out(inputs, *deferred.slots(at))
