"""The whole network: teacher forcing, scoring, and the steps that search takes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import keras
import tensorflow as tf

from tfnmt.base.ids import PAD, START
from tfnmt.config.model import ModelConfig
from tfnmt.model.decoder import Decoder
from tfnmt.model.dropout import NO_DROPOUT, Dropout
from tfnmt.model.encoder import Encoder
from tfnmt.model.layers import Configured
from tfnmt.model.lexicon import Lexicon
from tfnmt.model.scan import scan
from tfnmt.model.state import DecoderState, Memory
from tfnmt.model.updates import Trainable


class Forced(NamedTuple):
    outputs: tf.Tensor  # [target, batch, embedding_size]
    attention: tf.Tensor  # [target, batch, source]
    memory: Memory


@keras.saving.register_keras_serializable("tfnmt")
class Seq2Seq(Configured, Trainable):
    """An encoder-decoder over int32 [batch, length] ids, which end in END and are padded with PAD.

    `compile` needs only an optimiser, and `fit` takes batches of (source, target).
    """

    def make_weights(self, config: ModelConfig) -> None:
        self.lexicon = self.part(Lexicon, config)
        self.encoder = self.part(Encoder, config)
        self.decoder = self.part(Decoder, config)

    @classmethod
    def portable(cls, config: ModelConfig) -> "Seq2Seq":
        """A model for translation, in float32 and without cuDNN, so that its graph runs on any CPU."""
        model = cls(config, dtype="float32")
        model.encoder.use_cudnn = False
        return model

    @contextmanager
    def weights_read_once(self) -> Iterator[None]:
        """Read the weights here, not at every turn of a loop, and cast all but the large table."""
        with keras.StatelessScope(initialize_variables=False) as scope:
            if scope.original_scope:  # in an ensemble, keep what the other members have read
                scope.state_mapping |= scope.original_scope.state_mapping
            for weight in self.trainable_weights:
                value = tf.convert_to_tensor(weight.value)
                scope.add_update(
                    (weight, value if weight is self.lexicon.table else tf.cast(value, self.compute_dtype))
                )
            yield

    def start(self, source: tf.Tensor, drop: Dropout = NO_DROPOUT) -> tuple[Memory, DecoderState]:
        lengths = tf.reduce_sum(tf.cast(source != PAD, tf.int32), axis=1)
        return self.decoder.start(self.encoder(drop(self.lexicon.embed(source)), lengths, drop=drop))

    def begin(
        self, source: tf.Tensor, choices: tuple[tf.Tensor, tf.Tensor] | None = None
    ) -> tuple[Callable, DecoderState, Memory]:
        """For search: see `Searchable`."""
        memory, state = self.start(source)
        columns, offsets = choices or (None, tf.zeros([tf.shape(source)[0], 1, 1]))
        table, bias = self.lexicon.output_layer(columns)
        table = tf.transpose(table)  # once here, or else inside every step's product

        def step(tokens: tf.Tensor, state: DecoderState, memory: Memory) -> tuple[tf.Tensor, DecoderState, tf.Tensor]:
            output, state, weights = self.decoder.step(self.decoder.read(self.lexicon.embed(tokens)), state, memory)
            return self.lexicon.log_probs(output, table, memory["bias"]), state, weights

        return step, state, memory | {"bias": bias + offsets}

    def force(self, source: tf.Tensor, target: tf.Tensor, drop: Dropout = NO_DROPOUT) -> Forced:
        """Take the decoder's step along `target`, whatever the model would have said."""
        previous = tf.pad(tf.transpose(target[:, :-1]), [[1, 0], [0, 0]], constant_values=START)
        with self.weights_read_once():
            memory, state = self.start(source, drop)
            inputs = self.decoder.read(drop(self.lexicon.embed(previous)))  # [target, batch, gates]

            def step(at: tf.Tensor, inputs: tf.Tensor, state: DecoderState) -> tuple:
                output, state, weights = self.decoder.step(inputs, state, memory, drop.at(at))
                return (output, weights), state

            matrices = [weight for weight in self.decoder.trainable_weights if weight.ndim == 2]
            matrices += [memory[name] for name in ("keys", "values") if name in memory]
            outputs, attention = scan(step, inputs, state, (inputs.dtype, tf.float32), matrices)
        return Forced(outputs, attention, memory)

    def call(self, inputs: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        """Log-probabilities [batch, target, vocabulary] for a batch of (source, target)."""
        outputs = tf.transpose(self.force(*inputs).outputs, [1, 0, 2])
        table, bias = self.lexicon.output_layer()
        bias = bias + tf.zeros([tf.shape(outputs)[0], 1, 1])
        return self.lexicon.log_probs(tf.reshape(outputs, [-1, self.config.embedding_size]), tf.transpose(table), bias)

    def score(self, source: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
        """log P(target | source), [batch]."""
        chosen = tf.gather(self.call((source, target)), target, batch_dims=2)
        return tf.reduce_sum(tf.where(target != PAD, chosen, 0.0), axis=1)

    def summed_losses(
        self, source: tf.Tensor, target: tf.Tensor, seed: tf.Tensor | None = None
    ) -> tuple[tf.Tensor, tf.Tensor]:
        drop = NO_DROPOUT if seed is None else Dropout(self.config.dropout, seed)
        copies = 1 if seed is None else self.config.copies
        source, target = tf.repeat(source, copies, axis=0), tf.repeat(target, copies, axis=0)
        forced = self.force(source, target, drop)
        outputs = tf.reshape(drop(forced.outputs), [-1, self.config.embedding_size])
        labels = tf.reshape(tf.transpose(target), [-1])
        sampling = None if seed is None else drop.next_seed()
        loss, cross_entropy = self.lexicon.losses(
            outputs, labels, sampling, self.config.consistency if copies > 1 else 0.0
        )
        if self.config.attention_penalty:
            loss += self.config.attention_penalty * unevenness(forced, target)
        return loss / copies, cross_entropy / copies


def unevenness(forced: Forced, target: tf.Tensor) -> tf.Tensor:
    """The doubly stochastic term, sum_i (due_i - sum_t a_ti)^2, over the batch and without padding."""
    real = tf.cast(tf.transpose(target) != PAD, tf.float32)[..., None]
    spent = tf.reduce_sum(forced.attention * real, axis=0)  # [batch, source]
    counted = tf.cast(forced.memory["mask"], tf.float32) * real[0]  # a filler row has no target
    return tf.reduce_sum(counted * tf.square(forced.memory["due"] - spent))
