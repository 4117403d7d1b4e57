"""Reading weights ahead of a graph loop, which would otherwise read each of them at every turn."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

import keras
import tensorflow as tf

from tfnmt.model.fast.strides import multiplier


class Read(NamedTuple):
    weight: keras.Variable
    value: tf.Tensor
    times: Callable[[tf.Tensor], tf.Tensor]  # x W

    @classmethod
    def of(cls, weight: keras.Variable) -> Read:
        value = tf.convert_to_tensor(weight.value)
        return cls(weight, value, multiplier(value))


# A Keras scope hides the one around it, and an ensemble's members each open one.
ALREADY_READ = ContextVar[tuple[Read, ...]]("already_read", default=())


@contextmanager
def read_once(weights: Sequence[keras.Variable]) -> Iterator[None]:
    """In here, each of these weights is the tensor that it was on entry."""
    reads = (*ALREADY_READ.get(), *map(Read.of, weights))
    token = ALREADY_READ.set(reads)
    try:
        with keras.StatelessScope([(read.weight, read.value) for read in reads], initialize_variables=False):
            yield
    finally:
        ALREADY_READ.reset(token)


def already_read(weight: object) -> Read | None:
    return next((read for read in ALREADY_READ.get() if read.weight is weight), None)
