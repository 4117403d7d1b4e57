"""One embedding table for the source, the target and the softmax."""

import keras
import numpy as np
import tensorflow as tf

from tfnmt.base.ids import PAD
from tfnmt.config.model import ModelConfig
from tfnmt.model.layers import Configured, Linear, rms_normalise
from tfnmt.model.softmax import cross_entropy


class Lexicon(Configured):
    def make_weights(self, config: ModelConfig) -> None:
        size, width = config.vocabulary_size, config.embedding_size
        self.table = self.add_weight((size, width), keras.initializers.RandomNormal(0, width**-0.5), name="table")
        self.bias = self.add_weight((size,), "zeros", name="bias")
        self.sampling = self.add_weight((size,), "ones", trainable=False, name="sampling")
        self.to_features = self.part(Linear, width, width, "zeros")
        self.gain = self.add_weight((width,), "ones", name="gain")

    def adapt(self, counts: np.ndarray, start_from_frequencies: bool = True) -> None:
        """Learn how often each token [vocabulary] occurs in the targets."""
        self.sampling.assign(np.sqrt(counts + 0.01))
        if start_from_frequencies:
            self.bias.assign(np.log((counts + 0.01) / (counts + 0.01).sum()))

    def embed(self, tokens: tf.Tensor) -> tf.Tensor:  # [...] to [..., embedding_size]
        return self.rows(self.table, tokens) * self.config.embedding_size**0.5

    def rows(self, weight: keras.Variable, tokens: tf.Tensor) -> tf.Tensor:
        # Gathering from the variable itself would make TensorFlow copy all of it at every later read.
        return tf.cast(tf.gather(tf.convert_to_tensor(weight.value), tokens), self.compute_dtype)

    def features(self, outputs: tf.Tensor) -> tf.Tensor:
        """Decoder outputs [rows, embedding_size], brought into the table's space."""
        return rms_normalise(self.to_features(outputs)) * tf.cast(self.gain.value, self.compute_dtype)

    def output_layer(self, tokens: tf.Tensor | None = None) -> tuple[tf.Tensor, tf.Tensor]:
        """The table [columns, embedding_size] and float32 bias [columns] of these tokens, or of all."""
        table, bias = (
            tf.cast(weight.value, self.compute_dtype) if tokens is None else self.rows(weight, tokens)
            for weight in (self.table, self.bias)
        )
        return table, tf.cast(bias, tf.float32)

    def log_probs(self, outputs: tf.Tensor, table: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
        """float32 [batch, n, columns], from outputs [batch * n, width], a table [width, columns] and a bias
        [batch, 1, columns]."""
        products = tf.cast(tf.matmul(self.features(outputs), table), tf.float32)
        return tf.nn.log_softmax(tf.reshape(products, [tf.shape(bias)[0], -1, tf.shape(table)[1]]) + bias)

    def losses(
        self,
        outputs: tf.Tensor,  # [tokens, embedding_size]
        labels: tf.Tensor,  # [tokens]; PAD counts for nothing
        seed: tf.Tensor | None,  # for sampling; None uses the whole vocabulary
        consistency: float = 0.0,  # see `cross_entropy`
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The label-smoothed loss and the cross-entropy, each summed over the tokens."""
        candidates, chance, columns = self.candidates(labels, seed)
        (table, bias), features = self.output_layer(candidates), self.features(outputs)
        # A sampled token stands for 1 / chance tokens, which keeps the softmax's denominator unbiased.
        loss, surprise = cross_entropy(
            features, table, bias - tf.math.log(chance), tf.where(labels != PAD, columns, -1), consistency
        )

        # Smoothing adds (the label's logit - the mean logit). That is linear in the table, so it
        # needs no second pass over the logits.
        table, features = tf.cast(table, tf.float32), tf.cast(features, tf.float32)
        share = (1 / chance) / tf.reduce_sum(1 / chance)
        lead = tf.reduce_sum(features * (tf.gather(table, columns) - tf.matmul(share[None], table)), axis=1)
        lead += tf.gather(bias, columns) - tf.reduce_sum(share * bias)
        return loss + self.config.label_smoothing * tf.reduce_sum(tf.where(labels != PAD, lead, 0.0)), surprise

    def candidates(self, labels: tf.Tensor, seed: tf.Tensor | None) -> tuple[tf.Tensor | None, tf.Tensor, tf.Tensor]:
        """The tokens in the softmax (None is all), each one's chance of being there, and each label's column."""
        size, samples = self.config.vocabulary_size, self.config.softmax_samples
        if seed is None or not samples:
            return None, tf.ones([size]), labels
        present = tf.math.unsorted_segment_sum(tf.ones_like(labels, tf.float32), labels, size)
        weights = self.sampling.value * tf.cast(present == 0, tf.float32)
        chance = tf.minimum(1.0, present + tf.math.divide_no_nan(samples * weights, tf.reduce_sum(weights)))
        chosen = tf.random.stateless_uniform([size], seed) < chance
        candidates = tf.cast(tf.where(chosen)[:, 0], tf.int32)
        places = tf.cumsum(tf.cast(chosen, tf.int32), exclusive=True)
        return candidates, tf.gather(chance, candidates), tf.gather(places, labels)
