"""Reads the source with Keras's own recurrent layers: through cuDNN on a GPU, and else in our loop."""

import keras
import tensorflow as tf
from keras import ops

from tfnmt.config.model import ModelConfig
from tfnmt.model.cells import CELLS
from tfnmt.model.dropout import NO_DROPOUT, Dropout
from tfnmt.model.layers import Configured, affine
from tfnmt.model.scan import scan
from tfnmt.model.state import Encoded, Tensor

LAYERS = {"rnn": keras.layers.SimpleRNN, "gru": keras.layers.GRU, "lstm": keras.layers.LSTM}


def pick(sequences: Tensor, positions: Tensor) -> Tensor:
    """The rows of [source, batch, width] at each sentence's own [n, batch] positions."""
    _, batch, width = ops.shape(sequences)
    rows = batch * positions + ops.arange(batch, dtype="int32")
    return ops.take(ops.reshape(sequences, (-1, width)), rows, axis=0)


@keras.saving.register_keras_serializable("tfnmt")
class Encoder(Configured):
    """Stacked recurrent layers. Keras's defaults give orthogonal matrices and a forget bias of 1."""

    def make_weights(self, config: ModelConfig) -> None:
        self.backwards = (False, True) if config.bidirectional else (config.reverse_source,)
        self.use_cudnn = config.cell != "rnn" and bool(tf.config.list_physical_devices("GPU"))
        self.stack = []
        for depth in range(config.encoder_layers):
            kind = LAYERS[config.cell]
            directions = [self.part(kind, config.hidden_size, return_sequences=True) for _ in self.backwards]
            for layer in directions:
                layer.build((None, None, config.memory_size if depth else config.embedding_size))
            self.stack.append(directions)

    def read(self, layer: keras.layers.RNN, inputs: Tensor) -> Tensor:  # [source, batch, width] to the same
        if self.use_cudnn:
            return ops.swapaxes(layer(ops.swapaxes(inputs, 0, 1)), 0, 1)
        # Keras's loop projects each input as it comes. One product for all of them is much faster.
        cell, weights = CELLS[self.config.cell], layer.cell
        input_bias, state_bias = ops.unstack(weights.bias) if self.config.cell == "gru" else (weights.bias, None)

        def step(_: Tensor, from_input: Tensor, state: list[Tensor]) -> tuple:
            state = cell.update(from_input, affine(state[0], weights.recurrent_kernel, state_bias), *state)
            return state[:1], state

        zeros = [ops.zeros((ops.shape(inputs)[1], layer.units), inputs.dtype) for _ in cell.states]
        projected = affine(inputs, weights.kernel, input_bias)
        return scan(step, projected, zeros, [inputs.dtype], [weights.recurrent_kernel])[0]

    def call(
        self,
        embeddings: Tensor,  # [batch, source, embedding_size], padded on the right
        lengths: Tensor,  # int32 [batch], at least 1
        *,
        drop: Dropout = NO_DROPOUT,
    ) -> Encoded:
        # Each direction meets the padding last, so the layers need no mask, which is faster.
        positions, last = ops.arange(ops.shape(embeddings)[1], dtype="int32")[:, None], lengths[None] - 1
        real = positions <= last  # [source, batch]
        mirrored = ops.where(real, last - positions, positions)

        states = ops.swapaxes(embeddings, 0, 1)
        for depth, directions in enumerate(self.stack):
            outputs, ends = [], []
            for layer, backwards in zip(directions, self.backwards, strict=True):
                output = self.read(layer, pick(states, mirrored) if backwards else states)
                ends.append(pick(output, last)[0])
                outputs.append(pick(output, mirrored) if backwards else output)
            output = drop(ops.concatenate(outputs, axis=-1))
            states = states + output if depth and self.config.residual else output
        return Encoded(ops.swapaxes(states, 0, 1), ops.transpose(real), ops.concatenate(ends, axis=-1), embeddings)
