"""The decoder's recurrence. Gates are laid out as in Keras's cells, but the input's share of them
arrives already projected, so that training can project all steps in one product before the loop."""

from collections.abc import Callable
from typing import NamedTuple

import keras
import numpy as np
from keras import ops

from tfnmt.config.model import ModelConfig
from tfnmt.model.dropout import Dropout
from tfnmt.model.layers import Configured, Linear
from tfnmt.model.state import DecoderState, Encoded, Memory, Tensor


def rnn(from_input: Tensor, from_state: Tensor, hidden: Tensor) -> list[Tensor]:
    return [ops.tanh(from_input + from_state)]


def gru(from_input: Tensor, from_state: Tensor, hidden: Tensor) -> list[Tensor]:
    input_update, input_reset, input_new = ops.split(from_input, 3, axis=1)
    state_update, state_reset, state_new = ops.split(from_state, 3, axis=1)
    new = ops.tanh(input_new + ops.sigmoid(input_reset + state_reset) * state_new)
    return [new + ops.sigmoid(input_update + state_update) * (hidden - new)]


def lstm(from_input: Tensor, from_state: Tensor, hidden: Tensor, carry: Tensor) -> list[Tensor]:
    write, keep, new, show = ops.split(from_input + from_state, 4, axis=1)
    carry = ops.sigmoid(keep) * carry + ops.sigmoid(write) * ops.tanh(new)
    return [ops.sigmoid(show) * ops.tanh(carry), carry]


class Cell(NamedTuple):
    update: Callable[..., list[Tensor]]
    biases: tuple[int, ...]  # the initial bias of each gate
    states: tuple[str, ...]


CELLS = {
    "rnn": Cell(rnn, (0,), ("hidden",)),
    "gru": Cell(gru, (0, 0, 0), ("hidden",)),
    "lstm": Cell(lstm, (0, 1, 0, 0), ("hidden", "carry")),
}


class Recurrence(Configured):
    """A stage: stacked cells that read "input" and leave their top state in "query"."""

    def make_weights(self, config: ModelConfig) -> None:
        self.cell, size = CELLS[config.cell], config.state_size
        gates = size * len(self.cell.biases)
        bias = keras.initializers.Constant(np.repeat(self.cell.biases, size))
        widths = [config.embedding_size] + [size] * (config.decoder_layers - 1)
        self.from_input = [self.part(Linear, width, gates, bias) for width in widths]
        self.from_state = [self.part(Linear, size, gates, initializer="orthogonal") for _ in widths]
        self.bridge = self.part(Linear, config.memory_size, size * len(widths), "zeros")

        # What else enters the first cell.
        self.reads = ["output"] if config.input_feeding else []
        if config.query == "previous" or config.summary == "every-step":
            self.reads.append("context")
        self.from_reads = [self.part(Linear, config.embedding_size, gates) for _ in self.reads]

    def project(self, embeddings: Tensor) -> Tensor:  # [..., embedding_size] to [..., gates]
        return self.from_input[0](embeddings)

    def start(self, encoded: Encoded) -> tuple[Memory, DecoderState]:
        starts = ops.split(ops.tanh(self.bridge(encoded.summary)), len(self.from_state), axis=1)
        state = {f"{name}_{depth}": start for depth, start in enumerate(starts) for name in self.cell.states}
        return {}, state | ({"query": starts[-1]} if self.config.query == "previous" else {})

    def step(self, frame: DecoderState, memory: Memory, drop: Dropout) -> DecoderState:
        gates = frame["input"]
        for name, project in zip(self.reads, self.from_reads, strict=True):
            gates += project(frame[name])
        state: DecoderState = {}
        for depth, from_state in enumerate(self.from_state):
            if depth:
                gates = self.from_input[depth](drop(state["query"]))
            names = [f"{name}_{depth}" for name in self.cell.states]
            before = [frame[name] for name in names]
            after = self.cell.update(gates, from_state(before[0]), *before)
            state |= zip(names, after, strict=True)
            state["query"] = state["query"] + after[0] if depth and self.config.residual else after[0]
        return state
