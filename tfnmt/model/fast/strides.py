"""Matrices whose rows are a power of two long, which a processor multiplies at half speed.

A product of a few rows reads down the matrix's columns. With rows of 1,024 floats, as an LSTM of 256 has, each column
falls into one set of the cache and evicts itself. A few more columns, of zeros, spread it over all the sets.
"""

from collections.abc import Callable
from functools import partial

import tensorflow as tf

CLASHING, CACHE_LINE = 512, 16  # in floats


def multiplier(matrix: tf.Tensor) -> Callable[..., tf.Tensor]:
    """A function that is `tf.matmul(inputs, matrix, **options)`. Make it ahead of a loop, since it may copy."""
    width = matrix.shape[-1] if matrix.shape.rank == 2 else None
    if matrix.dtype != tf.float32 or not width or width % CLASHING:  # other precisions' kernels repack a matrix anyway
        return partial(tf.matmul, b=matrix)
    widened = tf.pad(matrix, [[0, 0], [0, CACHE_LINE]])
    return lambda inputs, **options: tf.matmul(inputs, widened, **options)[:, :width]
