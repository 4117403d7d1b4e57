"""A `Seq2Seq` as search sees it: the same decoder step as in training, on live hypotheses and candidate tokens only."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import tensorflow as tf

from tfnmt.model.seq2seq import Seq2Seq


class LiveRows(NamedTuple):
    """Maps between [batch, beam] and rows, which hold only the hypotheses that are still being extended."""

    places: tf.Tensor  # [rows, 2], each row's sentence and its place in the beam
    sentence: tf.Tensor  # [rows]
    row: tf.Tensor  # [batch, beam], each hypothesis's row; 0 if it has none

    @classmethod
    def of(cls, live: tf.Tensor) -> LiveRows:
        """From flags [batch, beam]."""
        places = tf.cast(tf.where(live), tf.int32)
        sentence, _ = tf.unstack(places, axis=1)
        return cls(places, sentence, tf.scatter_nd(places, tf.range(tf.size(sentence)), tf.shape(live)))

    def by_row(self, tensor: tf.Tensor) -> tf.Tensor:
        """[batch, beam, ...] to [rows, ...]."""
        return tf.gather_nd(tensor, self.places)

    def by_sentence(self, tensor: tf.Tensor) -> tf.Tensor:
        """[rows, ...] to [batch, beam, ...]. What stands at a hypothesis with no row means nothing."""
        return tf.gather(tensor, self.row)


class Columns(NamedTuple):
    """The tokens that a softmax covers: first those shared by all sentences, then each sentence's own."""

    shared: tf.Tensor  # [shared]
    own: tf.Tensor  # [batch, own]
    offsets: tf.Tensor  # [batch, shared + own], added to the logits


class SearchMemory(NamedTuple):
    """What is fixed for each sentence."""

    decoder: Any
    own_table: Any  # [batch, 1, own, embedding], or () when the softmax is over the whole vocabulary
    bias: tf.Tensor  # [batch, shared + own]


class SearchableModel:
    """Implements `search.interface.Searchable`."""

    def __init__(self, model: Seq2Seq) -> None:
        self.model = model
        self.attends = model.config.attention != "none"

    def weights_read_once(self) -> AbstractContextManager:
        return self.model.weights_read_once()

    def initialize(self, source: tf.Tensor, columns: Columns | None = None) -> tuple[Callable, Any, Any, tf.Tensor]:
        model = self.model
        encoded = model.encode(source)
        memory, state = model.decoder.initialize(encoded)
        mask = encoded.mask

        shared_table, bias = model.output_layer.columns(columns and columns.shared)
        shared_table = tf.transpose(shared_table)  # once here, or else inside every step's product
        own_table, bias = (), tf.tile(bias[None], [tf.shape(mask)[0], 1])
        if columns:
            own_table, own_bias = model.output_layer.columns(columns.own)
            own_table = own_table[:, None]
            bias = tf.concat([bias, own_bias], axis=1) + columns.offsets

        def step(tokens: tf.Tensor, state: Any, memory: SearchMemory, rows: LiveRows) -> tuple:
            distinct, index = tf.unique(tokens)  # in a full batch, about half of the rows share a token with another
            gates = tf.gather(model.decoder.input_gates(model.embedding(distinct)), index)
            attentional, state, attention = model.decoder.step(gates, state, memory.decoder, grouping=rows)
            features = model.output_layer.features(attentional)  # [rows, embedding]
            logits = tf.matmul(features, shared_table)
            if columns:
                # With so few rows to a sentence, TensorFlow multiplies vectors quicker than it does matrices.
                vectors = tf.expand_dims(rows.by_sentence(features), 2)  # [batch, beam, 1, embedding]
                own_logits = tf.squeeze(tf.matmul(vectors, memory.own_table, transpose_b=True), 2)
                logits = tf.concat([logits, rows.by_row(own_logits)], axis=1)
            logits = tf.cast(logits, tf.float32) + tf.gather(memory.bias, rows.sentence)
            return tf.nn.log_softmax(logits), state, attention

        return step, state, SearchMemory(memory, own_table, bias), mask
