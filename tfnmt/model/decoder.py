"""The one decoder step, which training, scoring, search and the export all take."""

import keras
from keras import ops

from tfnmt.config.model import ModelConfig
from tfnmt.model.attention import Attention, SelfAttention, Summary
from tfnmt.model.cells import Recurrence
from tfnmt.model.dropout import NO_DROPOUT, Dropout
from tfnmt.model.layers import Configured, Linear
from tfnmt.model.state import DecoderState, Encoded, Memory, Stage, Tensor


class Combine(Configured):
    """A stage: "output" is tanh(W [c; h]). The contexts arrive with their share of W applied."""

    def make_weights(self, config: ModelConfig) -> None:
        self.from_query = self.part(Linear, config.state_size, config.embedding_size)

    def start(self, encoded: Encoded) -> tuple[Memory, DecoderState]:
        shape = (ops.shape(encoded.mask)[0], self.config.embedding_size)
        return {}, {"output": ops.zeros(shape, self.compute_dtype)} if self.config.input_feeding else {}

    def step(self, frame: DecoderState, memory: Memory, drop: Dropout) -> DecoderState:
        contexts = (frame[name] for name in ("context", "recalled") if name in frame)
        return {"output": ops.tanh(sum(contexts, self.from_query(frame["query"])))}


@keras.saving.register_keras_serializable("tfnmt")
class Decoder(Configured):
    """A row of stages. The settings choose which there are, and their order."""

    def make_weights(self, config: ModelConfig) -> None:
        self.recurrence = self.part(Recurrence, config)
        self.attention = self.part(Summary if config.attention == "none" else Attention, config)
        self.after = [self.part(SelfAttention, config)] if config.self_attention else []
        self.after.append(self.part(Combine, config))

    def stages(self) -> list[Stage]:
        if self.config.query == "previous":
            return [self.attention, self.recurrence, *self.after]
        return [self.recurrence, self.attention, *self.after]

    def start(self, encoded: Encoded) -> tuple[Memory, DecoderState]:
        memory, state = {"mask": encoded.mask}, DecoderState()
        for stage in self.stages():
            remembered, carried = stage.start(encoded)
            memory |= remembered
            state |= carried
        return memory, state

    def read(self, embeddings: Tensor) -> Tensor:
        """Turn embeddings [..., embedding_size] into the inputs of `step`, for any number of steps at once."""
        return self.recurrence.project(embeddings)

    def step(
        self, inputs: Tensor, state: DecoderState, memory: Memory, drop: Dropout = NO_DROPOUT
    ) -> tuple[Tensor, DecoderState, Tensor]:
        """The output [rows, embedding_size], the next state, and attention weights [rows, source]."""
        frame = state | {"input": inputs}
        for stage in self.stages():
            frame |= stage.step(frame, memory, drop)
        return frame["output"], {name: frame[name] for name in state}, frame["weights"]

    def call(self, embeddings: Tensor, state: DecoderState, memory: Memory) -> tuple:
        return self.step(self.read(embeddings), state, memory)
