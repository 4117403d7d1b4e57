"""From the decoder's attentional state to a distribution over the vocabulary, and to its loss."""

from typing import Any

import numpy as np
import tensorflow as tf

from tfnmt.base.ids import PAD
from tfnmt.config.model import ModelConfig
from tfnmt.model.embedding import TiedEmbedding, rows_of
from tfnmt.model.fast.cross_entropy import cross_entropy
from tfnmt.model.layers import Configured, Linear, rms_normalise
from tfnmt.model.losses import Losses, label_smoothing_term
from tfnmt.model.sampled_softmax import Candidates, sample_candidates


class OutputLayer(Configured):
    """Luong's p(y_t) = softmax(W_s h̃_t), where W_s is the embedding table E behind a projection.

    f_t    = g ⊙ rms_normalise(W_f h̃_t + b_f)      the features
    p(y_t) = softmax(E f_t + b)
    """

    def __init__(self, config: ModelConfig, embedding: TiedEmbedding, **kwargs: Any) -> None:
        super().__init__(config, **kwargs)
        self.embedding = embedding

    def make_weights(self, config: ModelConfig) -> None:
        size, width = config.vocabulary_size, config.embedding_size
        self.bias = self.add_weight((size,), "zeros", autocast=False, name="bias")  # b
        self.gain = self.add_weight((width,), "ones", autocast=False, name="gain")  # g
        self.to_features = self.sublayer(Linear, width, width, bias="zeros")  # W_f and b_f
        # The sampled softmax draws tokens in proportion to this.
        self.proposal = self.add_weight((size,), "ones", trainable=False, autocast=False, name="proposal")

    def adapt(self, counts: np.ndarray, start_from_frequencies: bool = True) -> None:
        """See `Seq2Seq.adapt`."""
        counts = counts + 0.01
        self.proposal.assign(np.sqrt(counts))
        if start_from_frequencies:
            self.bias.assign(np.log(counts / counts.sum()))

    def features(self, attentional: tf.Tensor) -> tf.Tensor:
        """f_t from h̃_t, both [..., embedding_size]."""
        return rms_normalise(self.to_features(attentional)) * tf.cast(self.gain.value, self.compute_dtype)

    def columns(self, tokens: tf.Tensor | None = None) -> tuple[tf.Tensor, tf.Tensor]:
        """E [..., embedding_size] and float32 b [...] for a softmax over these tokens [...], or over all."""
        return tf.cast(rows_of(self.embedding.table, tokens), self.compute_dtype), rows_of(self.bias, tokens)

    def call(self, attentional: tf.Tensor) -> tf.Tensor:
        """log p(y_t) as float32 [..., vocabulary], from h̃_t [..., embedding_size]."""
        table, bias = self.columns()
        products = tf.einsum("...e,ve->...v", self.features(attentional), table)
        return tf.nn.log_softmax(tf.cast(products, tf.float32) + bias)

    def summed_losses(
        self,
        attentional: tf.Tensor,  # [tokens, embedding_size]
        labels: tf.Tensor,  # [tokens]; PAD counts for nothing
        seed: tf.Tensor | None = None,  # int64 [2], for the sampled softmax; None takes the whole vocabulary
        consistency: float = 0.0,  # R-Drop's weight; see `losses.py`
        rivals: tf.Tensor | None = None,  # [n], tokens that the sampled softmax must score besides the labels
    ) -> Losses:
        """The label-smoothed loss and the plain cross-entropy, each summed over the tokens."""
        if seed is not None and self.config.softmax_samples:
            candidates = sample_candidates(labels, self.proposal.value, self.config.softmax_samples, seed, rivals)
        else:
            candidates = Candidates(None, tf.ones([self.config.vocabulary_size]), labels)
        table, bias = self.columns(candidates.tokens)
        features, real = self.features(attentional), labels != PAD

        corrected_bias = bias - tf.math.log(candidates.inclusion_probability)
        label_columns = tf.where(real, candidates.label_columns, -1)
        loss, plain = cross_entropy(features, table, corrected_bias, label_columns, consistency)

        smoothing = label_smoothing_term(features, table, bias, candidates)
        loss += self.config.label_smoothing * tf.reduce_sum(tf.where(real, smoothing, 0.0))
        return Losses(loss, plain)
