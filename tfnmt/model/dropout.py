"""Dropout whose masks depend on a seed alone, so that a step can be repeated exactly."""

import itertools

import tensorflow as tf


class Dropout:
    """Each use draws its own mask: the nth use after the same seed always draws the same one."""

    def __init__(self, rate: float = 0.0, seed: tf.Tensor | None = None) -> None:
        self.rate = rate
        self.seed = seed  # int64 [2]
        self.uses = itertools.count()

    def next_seed(self) -> tf.Tensor:
        return tf.random.fold_in(self.seed, tf.constant(next(self.uses), tf.int64))

    def at(self, step: tf.Tensor) -> "Dropout":
        """Dropout for one turn of a graph loop, whose body Python runs only once."""
        if not self.rate:
            return self
        return Dropout(self.rate, tf.random.fold_in(self.next_seed(), tf.cast(step, tf.int64)))

    def __call__(self, inputs: tf.Tensor) -> tf.Tensor:
        if not self.rate:
            return inputs
        # Random bits are the slow part, so each 32-bit word makes four 8-bit draws.
        size, threshold = tf.size(inputs), round(256 * self.rate)
        words = tf.random.stateless_uniform([(size + 3) // 4], self.next_seed(), None, None, tf.int32)
        draws = tf.reshape(tf.reshape(tf.bitcast(words, tf.uint8), [-1])[:size], tf.shape(inputs))
        return inputs * (tf.cast(draws >= threshold, inputs.dtype) * (256 / (256 - threshold)))


NO_DROPOUT = Dropout()
