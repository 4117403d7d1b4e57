"""Reading weights ahead of a graph loop, which would otherwise read each of them at every turn."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import keras
import tensorflow as tf

# A Keras scope hides the one around it, and an ensemble's members each open one.
ALREADY_READ = ContextVar[tuple[tuple[keras.Variable, tf.Tensor], ...]]("already_read", default=())


@contextmanager
def read_once(weights: Sequence[keras.Variable]) -> Iterator[None]:
    """In here, each of these weights is the tensor that it was on entry."""
    values = (*ALREADY_READ.get(), *((weight, tf.convert_to_tensor(weight.value)) for weight in weights))
    token = ALREADY_READ.set(values)
    try:
        with keras.StatelessScope(values, initialize_variables=False):
            yield
    finally:
        ALREADY_READ.reset(token)
