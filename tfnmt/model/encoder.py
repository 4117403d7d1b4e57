"""The encoder: stacked recurrent layers that read the source in one direction or both."""

import keras
import tensorflow as tf
from keras import ops

from tfnmt.config.model import ModelConfig
from tfnmt.model.cells import CELLS
from tfnmt.model.dropout import NO_DROPOUT, Dropout
from tfnmt.model.fast.scan import scan
from tfnmt.model.layers import Configured, affine
from tfnmt.model.state import CellState, Encoded, Tensor


@keras.saving.register_keras_serializable("tfnmt")
class Encoder(Configured):
    """Turns a sentence's embeddings into one state for each position.

    With both directions, m_i joins a forward and a backward state (Bahdanau et al. 2015). With one, it
    may read from the end (Sutskever et al. 2014). The summary joins each direction's last state.

    Args:
        config: A ModelConfig, of which it reads `cell`, `embedding_size`, `hidden_size`, `encoder_layers`,
            `residual`, `bidirectional` and `reverse_source`.
    """

    def make_weights(self, config: ModelConfig) -> None:
        self.use_cudnn = config.cell != "rnn" and bool(tf.config.get_visible_devices("GPU"))
        self.reads_backwards = (False, True) if config.bidirectional else (config.reverse_source,)
        # cuDNN's backward pass in bfloat16 reads uninitialised memory. It computes in float32 anyway.
        dtype = "float32" if self.compute_dtype == "bfloat16" else self.dtype_policy
        self.rnns = []  # by depth, and then by direction
        for depth in range(config.encoder_layers):
            for _ in self.reads_backwards:
                # Keras's defaults give orthogonal recurrent matrices and a forget bias of 1.
                layer = CELLS[config.cell].keras_layer(config.hidden_size, return_sequences=True, dtype=dtype)
                layer.build((None, None, config.memory_size if depth else config.embedding_size))
                self.rnns.append(layer)

    def call(
        self,
        embeddings: Tensor,  # [batch, source, embedding_size], padded on the right
        lengths: Tensor,  # int32 [batch], each at least 1
        *,
        dropout: Dropout = NO_DROPOUT,
    ) -> Encoded:
        embeddings = ops.cast(embeddings, self.compute_dtype)
        positions = ops.arange(ops.shape(embeddings)[1], dtype="int32")[:, None]  # [source, 1]
        last = lengths[None] - 1  # [1, batch]
        mask = positions <= last  # [source, batch]
        # A sentence is reversed within its own length. So both directions meet the padding last, and need no mask.
        mirrored = ops.where(mask, last - positions, positions)

        states = ops.swapaxes(embeddings, 0, 1)  # [source, batch, width]
        for depth in range(self.config.encoder_layers):
            outputs, last_states = [], []
            for layer, backwards in zip(self.directions(depth), self.reads_backwards, strict=True):
                output = self.recur(layer, at_positions(states, mirrored) if backwards else states)
                last_states.append(at_positions(output, last)[0])
                outputs.append(at_positions(output, mirrored) if backwards else output)
            output = dropout(ops.concatenate(outputs, axis=-1))
            states = states + output if depth and self.config.residual else output
        summary = ops.concatenate(last_states, axis=-1)
        return Encoded(ops.swapaxes(states, 0, 1), ops.transpose(mask), summary, embeddings)

    def directions(self, depth: int) -> list[keras.layers.RNN]:
        count = len(self.reads_backwards)
        return self.rnns[depth * count : (depth + 1) * count]

    def recur(self, layer: keras.layers.RNN, inputs: Tensor) -> Tensor:
        """One layer's states [source, batch, hidden_size] for inputs [source, batch, width]."""
        if self.use_cudnn:
            outputs = layer(ops.swapaxes(inputs, 0, 1))
            return ops.cast(ops.swapaxes(outputs, 0, 1), inputs.dtype)

        # Off a GPU, Keras's loop projects each input as it comes. One product for all of them is much faster.
        cell, weights = CELLS[self.config.cell], layer.cell
        input_bias, state_bias = ops.unstack(weights.bias) if self.config.cell == "gru" else (weights.bias, None)

        def step(_: Tensor, from_input: Tensor, state: CellState) -> tuple:
            from_state = affine(state[0], weights.recurrent_kernel, state_bias)
            state = cell.update(from_input, from_state, state)
            return [state[0]], state

        zeros = ops.zeros((ops.shape(inputs)[1], layer.units), inputs.dtype)
        from_inputs = affine(inputs, weights.kernel, input_bias)
        (outputs,) = scan(step, from_inputs, (zeros,) * cell.state_tensors, [inputs.dtype], [weights.recurrent_kernel])
        return outputs


def at_positions(sequences: Tensor, positions: Tensor) -> Tensor:
    """[n, batch, width], from sequences [source, batch, width] at each sentence's own positions [n, batch]."""
    _, batch, width = ops.shape(sequences)
    rows = batch * positions + ops.arange(batch, dtype="int32")
    return ops.take(ops.reshape(sequences, (-1, width)), rows, axis=0)
