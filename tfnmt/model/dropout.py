"""Dropout whose masks depend on a seed alone, so that a training step can be repeated exactly."""

import itertools

import tensorflow as tf


class Dropout:
    """Zeroes a share `rate` of its inputs and scales up the rest (Srivastava et al. 2014).

    Each use draws its own mask: the nth use after the same seed always draws the same one.
    """

    def __init__(self, rate: float = 0.0, seed: tf.Tensor | None = None) -> None:
        self.rate = rate
        self.seed = seed  # int64 [2]
        self.uses = itertools.count()

    @property
    def training(self) -> bool:
        return self.seed is not None

    def next_seed(self) -> tf.Tensor:
        return tf.random.fold_in(self.seed, tf.constant(next(self.uses), tf.int64))

    def at(self, step: tf.Tensor) -> Dropout:
        """Dropout for one turn of a graph loop, whose body Python runs only once."""
        if not self.rate:
            return self
        return Dropout(self.rate, tf.random.fold_in(self.next_seed(), tf.cast(step, tf.int64)))

    def __call__(self, inputs: tf.Tensor) -> tf.Tensor:
        if not self.rate:
            return inputs
        threshold = round(256 * self.rate)
        kept = random_bytes(tf.shape(inputs), self.next_seed()) >= threshold
        return inputs * (tf.cast(kept, inputs.dtype) * (256 / (256 - threshold)))


def random_bytes(shape: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    """Uniform uint8. Random bits are the slow part of dropout, so each 32-bit word makes four draws."""
    size = tf.reduce_prod(shape)
    words = tf.random.stateless_uniform([(size + 3) // 4], seed, None, None, tf.int32)
    draws = tf.reshape(tf.bitcast(words, tf.uint8), [-1])
    return tf.reshape(draws[:size], shape)


NO_DROPOUT = Dropout()
