"""The whole network: embeddings, encoder, decoder and output layer, joined by teacher forcing."""

from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from tfnmt.base.errors import UserError
from tfnmt.base.ids import PAD, START
from tfnmt.config.model import ModelConfig
from tfnmt.model import custom_encoder, format_1
from tfnmt.model.batches import read_batch
from tfnmt.model.decoder import Decoder
from tfnmt.model.dropout import NO_DROPOUT, Dropout
from tfnmt.model.embedding import TiedEmbedding
from tfnmt.model.encoder import Encoder
from tfnmt.model.fast.read_once import read_once
from tfnmt.model.fast.scan import scan
from tfnmt.model.layers import Configured
from tfnmt.model.losses import Losses, doubly_stochastic_loss
from tfnmt.model.output_layer import OutputLayer
from tfnmt.model.state import DecoderState, Encoded, Memory
from tfnmt.model.trainable import Trainable


class TeacherForced(NamedTuple):
    attentional: tf.Tensor  # h̃_t [target, batch, embedding_size], in the order that the loop makes them
    attention: tf.Tensor  # a_ti [batch, target, source]
    memory: Memory


@keras.saving.register_keras_serializable("tfnmt")
class Seq2Seq(Configured, Trainable):
    """An encoder-decoder over ids [batch, length], which end in END and are padded on the right with PAD.

    `compile` needs only an optimiser. `fit`, `evaluate` and `predict` take batches of (source, target).

    Args:
        config: A ModelConfig.
        encoder: A Keras layer to use in place of the recurrent encoder; see `custom_encoder.py`.
            The source is then whatever that layer takes, such as images.
        **kwargs: As for any Keras model, such as `dtype="mixed_bfloat16"`.
    """

    def __init__(
        self, config: ModelConfig | dict | None = None, encoder: keras.layers.Layer | None = None, **kwargs: Any
    ) -> None:
        super().__init__(config, **kwargs)
        self.has_custom_encoder = encoder is not None
        self.embedding = self.sublayer(TiedEmbedding, self.config)
        self.output_layer = self.sublayer(OutputLayer, self.config, self.embedding)
        self.encoder = self.sublayer(Encoder, self.config) if encoder is None else encoder
        self.decoder = self.sublayer(Decoder, self.config)

    def encode(self, source: tf.Tensor, dropout: Dropout = NO_DROPOUT) -> Encoded:
        """The encoder's states for a batch of sources."""
        if self.has_custom_encoder:
            outputs = self.encoder(source, training=dropout.training)
            return custom_encoder.as_encoded(outputs, self.config, self.compute_dtype)
        source = tf.cast(source, tf.int32)
        lengths = tf.reduce_sum(tf.cast(source != PAD, tf.int32), axis=1)
        return self.encoder(dropout(self.embedding(source)), lengths, dropout=dropout)

    def teacher_force(self, source: tf.Tensor, target: tf.Tensor, dropout: Dropout = NO_DROPOUT) -> TeacherForced:
        """Take the decoder's step along `target`, feeding it each true token whatever it would have said."""
        memory, state = self.decoder.initialize(self.encode(source, dropout))
        previous = tf.pad(tf.cast(target[:, :-1], tf.int32), [[0, 0], [1, 0]], constant_values=START)  # y_(t-1)
        embeddings = dropout(self.embedding(tf.transpose(previous)))
        gates = self.decoder.input_gates(embeddings)  # [target, batch, gates]

        def step(t: tf.Tensor, gates: tf.Tensor, state: DecoderState) -> tuple:
            attentional, state, weights = self.decoder.step(gates, state, memory, dropout.at(t))
            return (attentional, weights), state

        # Naming what every step multiplies by only makes its gradient cheaper.
        fixed = [*self.decoder.trainable_weights, *tf.nest.flatten([memory.keys, memory.values])]
        attentional, attention = scan(step, gates, state, (gates.dtype, tf.float32), fixed)
        return TeacherForced(attentional, tf.transpose(attention, [1, 0, 2]), memory)

    def call(self, inputs: tuple[tf.Tensor, tf.Tensor], training: bool = False) -> tf.Tensor:
        """log p(y_t | y_<t, source) as float32 [batch, target, vocabulary], with dropout if `training`."""
        source, target = read_batch((inputs,))
        dropout = NO_DROPOUT
        if training:
            dropout = Dropout(self.config.dropout, tf.random.uniform([2], maxval=tf.int64.max, dtype=tf.int64))
        attentional = dropout(self.teacher_force(source, target, dropout).attentional)
        return self.output_layer(tf.transpose(attentional, [1, 0, 2]))

    def score(self, source: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
        """log P(target | source), [batch]."""
        log_probs = tf.gather(self((source, target)), target, batch_dims=2)
        return tf.reduce_sum(tf.where(target != PAD, log_probs, 0.0), axis=1)

    def summed_losses(self, source: tf.Tensor, target: tf.Tensor, seed: tf.Tensor | None = None) -> Losses:
        """A batch's losses; see `losses.py`. A seed (int64 [2]) turns on dropout, consistency and sampling."""
        config = self.config
        dropout = NO_DROPOUT if seed is None else Dropout(config.dropout, seed)
        copies = config.copies if dropout.training else 1
        if copies > 1:
            source, target = tf.repeat(source, copies, axis=0), tf.repeat(target, copies, axis=0)

        forced = self.teacher_force(source, target, dropout)
        loss, cross_entropy = self.output_layer.summed_losses(
            tf.reshape(dropout(forced.attentional), [-1, config.embedding_size]),
            labels=tf.reshape(tf.transpose(target), [-1]),
            seed=dropout.next_seed() if dropout.training else None,
            consistency=config.consistency if copies > 1 else 0.0,
            rivals=None if self.has_custom_encoder else tf.reshape(tf.cast(source, tf.int32), [-1]),
        )
        if config.attention_penalty:
            fertility = forced.memory.fertility if config.fertility else 1.0
            penalty = doubly_stochastic_loss(forced.attention, forced.memory.mask, target != PAD, fertility)
            loss += config.attention_penalty * penalty
        return Losses(loss / copies, cross_entropy / copies)

    def adapt(self, counts: np.ndarray, start_from_frequencies: bool = True) -> None:
        """Before training, learn how often each token occurs in the targets, from counts [vocabulary].

        The sampled softmax then draws frequent tokens more often. With `start_from_frequencies`, the output
        bias is set so that the untrained model already predicts those frequencies.
        """
        self.output_layer.adapt(counts, start_from_frequencies)

    def start_from_vectors(self, vectors: np.ndarray) -> None:
        """Before training, take embeddings [vocabulary, embedding_size] of length 1, in which translations are close.

        W_f starts as a multiple of the identity, so that the lexical shortcut already leads from an attended word
        to those near it.
        """
        self.embedding.table.assign(vectors)
        self.output_layer.to_features.kernel.assign(0.5 * np.eye(self.config.embedding_size))

    @property
    def lexicon(self) -> OutputLayer:
        """`model.lexicon.adapt` is the same as `model.adapt`."""
        return self.output_layer

    # Translating.

    @classmethod
    def portable(cls, config: ModelConfig) -> Seq2Seq:
        """A model for translation, in float32 and without cuDNN, so that its graph runs on any CPU."""
        model = cls(config, dtype="float32")
        model.encoder.use_cudnn = False
        return model

    def portable_copy(self) -> Seq2Seq:
        """A `portable` model with this one's weights."""
        if self.has_custom_encoder:
            raise UserError("Only a model that reads text can be exported or validated. Use tfnmt.beam_search.")
        copy = self.portable(self.config)
        copy.set_weights(self.get_weights())
        return copy

    def weights_read_once(self) -> AbstractContextManager:
        """Surrounds a search, so that its loop does not read the weights at every turn."""
        return read_once(self.trainable_weights)

    # Saving and loading.

    def get_config(self) -> dict:
        custom = {"encoder": keras.saving.serialize_keras_object(self.encoder)} if self.has_custom_encoder else {}
        return super().get_config() | custom

    @classmethod
    def from_config(cls, config: dict, custom_objects: dict | None = None) -> Seq2Seq:
        encoder = keras.saving.deserialize_keras_object(config.get("encoder"), custom_objects)
        return cls(**config | {"encoder": encoder})

    def load_own_variables(self, store: Any) -> None:
        """Keras calls this first, whichever way weights are loaded."""
        format_1.migrate_weights(store, self.config)
        super().load_own_variables(store)
