"""The three recurrent cells, and the decoder's stack of them.

A cell is a function from two products and its previous state to its next state:

    from_input   W x_t + b      [rows, gates × width]
    from_state   U h_(t-1)      [rows, gates × width]

The gates lie side by side in the order that Keras uses. W x_t + b is an argument because it does not
depend on the state, so it can be computed for all steps at once, before the loop.
"""

from collections.abc import Callable
from typing import NamedTuple

import keras
import numpy as np
from keras import ops

from tfnmt.config.model import ModelConfig
from tfnmt.model.dropout import NO_DROPOUT, Dropout
from tfnmt.model.layers import Configured, Linear
from tfnmt.model.state import CellState, Tensor


def rnn(from_input: Tensor, from_state: Tensor, previous: CellState) -> CellState:
    """The plain RNN (Elman 1990): h_t = tanh(W x_t + U h_(t-1))."""
    return (ops.tanh(from_input + from_state),)


def gru(from_input: Tensor, from_state: Tensor, previous: CellState) -> CellState:
    """The gated recurrent unit (Cho et al. 2014), with the reset gate applied after U, as cuDNN has it.

    z   = σ(W_z x_t + U_z h_(t-1))            update gate
    r   = σ(W_r x_t + U_r h_(t-1))            reset gate
    n   = tanh(W_n x_t + r ⊙ U_n h_(t-1))     candidate
    h_t = z ⊙ h_(t-1) + (1 - z) ⊙ n
    """
    (hidden,) = previous
    input_z, input_r, input_n = ops.split(from_input, 3, axis=1)
    state_z, state_r, state_n = ops.split(from_state, 3, axis=1)
    update_gate = ops.sigmoid(input_z + state_z)
    reset_gate = ops.sigmoid(input_r + state_r)
    candidate = ops.tanh(input_n + reset_gate * state_n)
    return (candidate + update_gate * (hidden - candidate),)


def lstm(from_input: Tensor, from_state: Tensor, previous: CellState) -> CellState:
    """Long short-term memory (Hochreiter and Schmidhuber 1997), with the forget gate of Gers et al. 2000.

    i, f, o = σ(W x_t + U h_(t-1))            input, forget and output gates, each with its own W and U
    g       = tanh(W_g x_t + U_g h_(t-1))     candidate
    c_t     = f ⊙ c_(t-1) + i ⊙ g             the cell's memory, not the attention context
    h_t     = o ⊙ tanh(c_t)
    """
    _, cell = previous
    input_gate, forget_gate, candidate, output_gate = ops.split(from_input + from_state, 4, axis=1)
    cell = ops.sigmoid(forget_gate) * cell + ops.sigmoid(input_gate) * ops.tanh(candidate)
    hidden = ops.sigmoid(output_gate) * ops.tanh(cell)
    return hidden, cell


class Cell(NamedTuple):
    update: Callable[[Tensor, Tensor, CellState], CellState]
    initial_biases: tuple[int, ...]  # one for each gate
    state_tensors: int
    keras_layer: type[keras.layers.RNN]  # the same cell, as the encoder holds it


CELLS = {
    "rnn": Cell(rnn, (0,), 1, keras.layers.SimpleRNN),
    "gru": Cell(gru, (0, 0, 0), 1, keras.layers.GRU),
    "lstm": Cell(lstm, (0, 1, 0, 0), 2, keras.layers.LSTM),  # the forget gate starts open
}


class StackedCells(Configured):
    """One time step of the decoder's layers. Each reads the output of the one below."""

    def make_weights(self, config: ModelConfig) -> None:
        self.cell, size = CELLS[config.cell], config.state_size
        self.gates_size = size * len(self.cell.initial_biases)
        bias = keras.initializers.Constant(np.repeat(self.cell.initial_biases, size))
        input_sizes = [config.embedding_size] + [size] * (config.decoder_layers - 1)
        self.from_input = [self.sublayer(Linear, inputs, self.gates_size, bias=bias) for inputs in input_sizes]
        self.from_state = [self.sublayer(Linear, size, self.gates_size, initializer="orthogonal") for _ in input_sizes]

    def call(
        self,
        gates: Tensor,  # [rows, gates_size], the first layer's W x_t + b
        previous: tuple[CellState, ...],
        *,
        dropout: Dropout = NO_DROPOUT,
    ) -> tuple[Tensor, tuple[CellState, ...]]:
        """The top layer's output h_t [rows, state_size], and each layer's next state."""
        states = [self.update(0, gates, previous[0])]
        output = states[0][0]
        for depth in range(1, self.config.decoder_layers):
            gates = self.from_input[depth](dropout(output))
            states.append(self.update(depth, gates, previous[depth]))
            hidden = states[depth][0]
            output = output + hidden if self.config.residual else hidden
        return output, tuple(states)

    def update(self, depth: int, from_input: Tensor, previous: CellState) -> CellState:
        return self.cell.update(from_input, self.from_state[depth](previous[0]), previous)
