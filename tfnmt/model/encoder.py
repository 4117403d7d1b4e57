"""Reads the source with Keras's own recurrent layers, which use cuDNN on a GPU."""

import keras
from keras import ops

from tfnmt.config import ModelConfig
from tfnmt.model.dropout import NO_DROPOUT, Dropout
from tfnmt.model.layers import Configured
from tfnmt.model.state import Encoded, Tensor

LAYERS = {"rnn": keras.layers.SimpleRNN, "gru": keras.layers.GRU, "lstm": keras.layers.LSTM}


def pick(sequences: Tensor, positions: Tensor) -> Tensor:
    """The rows of [batch, source, width] at each sentence's own [batch, n] positions."""
    batch, source, width = ops.shape(sequences)
    rows = positions + source * ops.arange(batch, dtype="int32")[:, None]
    return ops.take(ops.reshape(sequences, (-1, width)), rows, axis=0)


@keras.saving.register_keras_serializable("tfnmt")
class Encoder(Configured):
    """Stacked recurrent layers. Keras's defaults give orthogonal matrices and a forget bias of 1."""

    def make_weights(self, config: ModelConfig) -> None:
        self.backwards = (False, True) if config.bidirectional else (config.reverse_source,)
        self.stack = []
        for depth in range(config.encoder_layers):
            kind = LAYERS[config.cell]
            directions = [self.part(kind, config.hidden_size, return_sequences=True) for _ in self.backwards]
            for layer in directions:
                layer.build((None, None, config.memory_size if depth else config.embedding_size))
            self.stack.append(directions)

    def call(
        self,
        embeddings: Tensor,  # [batch, source, embedding_size], padded on the right
        lengths: Tensor,  # int32 [batch], at least 1
        *,
        drop: Dropout = NO_DROPOUT,
    ) -> Encoded:
        # Each direction meets the padding last, so the layers need no mask, which is faster.
        positions = ops.arange(ops.shape(embeddings)[1], dtype="int32")[None]
        last = lengths[:, None] - 1
        mask = positions <= last
        mirrored = ops.where(mask, last - positions, positions)

        states = embeddings
        for depth, directions in enumerate(self.stack):
            outputs, ends = [], []
            for layer, backwards in zip(directions, self.backwards, strict=True):
                output = layer(pick(states, mirrored) if backwards else states)
                ends.append(pick(output, last)[:, 0])
                outputs.append(pick(output, mirrored) if backwards else output)
            output = drop(ops.concatenate(outputs, axis=-1))
            states = states + output if depth and self.config.residual else output
        return Encoded(states, mask, ops.concatenate(ends, axis=-1), embeddings)
