"""Token embeddings."""

import keras
import tensorflow as tf

from tfnmt.config.model import ModelConfig
from tfnmt.model.layers import Configured


class TiedEmbedding(Configured):
    """One table E for the source, the target and the output layer (Press and Wolf 2017).

    Its rows start at length 1, which suits the output layer. As inputs they are scaled by √embedding_size.
    """

    def make_weights(self, config: ModelConfig) -> None:
        initializer = keras.initializers.RandomNormal(0, config.embedding_size**-0.5)
        shape = (config.vocabulary_size, config.embedding_size)
        self.table = self.add_weight(shape, initializer, autocast=False, name="table")

    def call(self, tokens: tf.Tensor) -> tf.Tensor:  # [...] to [..., embedding_size]
        return tf.cast(rows_of(self.table, tokens), self.compute_dtype) * self.config.embedding_size**0.5


def rows_of(weight: keras.Variable, tokens: tf.Tensor | None) -> tf.Tensor:
    """The rows of these tokens in a weight [vocabulary, ...], or all of them."""
    # Gathering from the variable itself would make TensorFlow copy all of it at every later read.
    value = tf.convert_to_tensor(weight.value)
    return value if tokens is None else tf.gather(value, tokens)
