"""Stages that look back: at the source, at its summary, or at the decoder's own past."""

import keras
from keras import ops

from tfnmt.config.model import ModelConfig
from tfnmt.model.deferring import product
from tfnmt.model.dropout import NO_DROPOUT, Dropout
from tfnmt.model.layers import Configured, Linear
from tfnmt.model.scores import SCORES
from tfnmt.model.shaping import EXCLUDED, WINDOWS, FeatureScore, Glance
from tfnmt.model.state import DecoderState, Encoded, Memory, Tensor

MAX_FERTILITY = 3.0
SHORTCUT_WEIGHT = 0.5


@keras.saving.register_keras_serializable("tfnmt")
class Attention(Configured):
    """A stage: turns "query" into "weights" [rows, source] and "context" [rows, embedding_size].

    The context c is only ever used as W c, so the values are projected by W once, before the loop.
    """

    def make_weights(self, config: ModelConfig) -> None:
        self.score = self.part(SCORES[config.attention], config)
        self.to_values = self.part(Linear, config.memory_size, config.embedding_size)
        self.to_fertility = self.part(Linear, config.memory_size, 1, "zeros") if config.fertility else None
        self.shapers = [self.part(WINDOWS[config.window], config)] if config.window in WINDOWS else []
        if config.position_features or config.coverage:
            self.shapers.append(self.part(FeatureScore, config))

    def start(self, encoded: Encoded) -> tuple[Memory, DecoderState]:
        values = self.to_values(encoded.states)
        if self.config.lexical_shortcut:
            values += SHORTCUT_WEIGHT * encoded.embeddings
        mask = ops.cast(encoded.mask, "float32")
        memory = {
            "keys": self.score.keys(encoded.states),
            "values": values,
            "padding": (1 - mask[:, None]) * EXCLUDED,
            "due": ops.ones_like(mask),  # the attention that each position should get in all
        }
        if self.to_fertility:
            logits = ops.cast(self.to_fertility(encoded.states)[..., 0], "float32")
            memory["due"] = MAX_FERTILITY * ops.sigmoid(logits)
        state = {"step": ops.ones_like(mask[:, :1])} if self.shapers else {}
        return memory, state | ({"spent": ops.zeros_like(mask)} if self.config.coverage else {})

    def step(self, frame: DecoderState, memory: Memory, drop: Dropout) -> DecoderState:
        batch, source, width = ops.shape(memory["values"])
        queries = ops.reshape(frame["query"], (batch, -1, self.config.state_size))
        scores = ops.cast(self.score(queries, memory["keys"]), "float32") + memory["padding"]
        glance = self.glance(queries, frame, memory) if self.shapers else None
        shaped = [shaper.shape(glance) for shaper in self.shapers]
        weights = ops.softmax(sum((bias for bias, _ in shaped), scores))  # [batch, beams, source]
        for _, scale in shaped:
            weights = weights if scale is None else weights * scale

        context = product(ops.cast(weights, self.compute_dtype), memory["values"])
        made = {"context": ops.reshape(context, (-1, width)), "weights": ops.reshape(weights, (-1, source))}
        gains = {"step": 1.0, "spent": made["weights"]}
        return made | {name: frame[name] + gain for name, gain in gains.items() if name in frame}

    def glance(self, queries: Tensor, frame: DecoderState, memory: Memory) -> Glance:
        batch, source = ops.shape(memory["mask"])
        coverage = None
        if self.config.coverage:
            due = ops.maximum(memory["due"][:, None], 0.1)  # a fertility near 0 must not blow it up
            coverage = ops.reshape(frame["spent"], (batch, -1, source)) / due
        return Glance(
            queries,
            step=ops.reshape(frame["step"], (batch, -1, 1)),
            positions=ops.cast(ops.arange(source) + 1, "float32")[None, None],
            length=ops.sum(ops.cast(memory["mask"], "float32"), axis=1)[:, None, None],
            coverage=coverage,
        )

    def call(self, query: Tensor, encoded: Encoded) -> tuple[Tensor, Tensor]:
        """The context and weights of a first step, for a query [batch, state_size]."""
        memory, state = self.start(encoded)
        made = self.step(state | {"query": query}, memory | {"mask": encoded.mask}, NO_DROPOUT)
        return made["context"], made["weights"]


class Summary(Configured):
    """A stage that stands in for attention: the context is the encoder's last state, or nothing."""

    def make_weights(self, config: ModelConfig) -> None:
        repeated = config.summary == "every-step"
        self.to_context = self.part(Linear, config.memory_size, config.embedding_size) if repeated else None

    def start(self, encoded: Encoded) -> tuple[Memory, DecoderState]:
        state = {"weights": ops.zeros_like(encoded.mask, "float32")}
        return {}, state | ({"context": self.to_context(encoded.summary)} if self.to_context else {})

    def step(self, frame: DecoderState, memory: Memory, drop: Dropout) -> DecoderState:
        return {}


class SelfAttention(Configured):
    """A stage: multiplicative attention over earlier decoder states, which leaves "recalled"."""

    def make_weights(self, config: ModelConfig) -> None:
        self.from_query = self.part(Linear, config.state_size, config.state_size)
        self.to_output = self.part(Linear, config.state_size, config.embedding_size)

    def start(self, encoded: Encoded) -> tuple[Memory, DecoderState]:
        # A state of zeros gives the first step something to attend to.
        shape = (ops.shape(encoded.mask)[0], 1, self.config.state_size)
        return {}, {"past": ops.zeros(shape, self.compute_dtype)}

    def step(self, frame: DecoderState, memory: Memory, drop: Dropout) -> DecoderState:
        past, query = frame["past"], frame["query"][:, None]  # [rows, steps or 1, state_size]
        weights = ops.softmax(ops.matmul(self.from_query(query), ops.swapaxes(past, 1, 2)))
        recalled = self.to_output(ops.matmul(weights, past)[:, 0])
        return {"recalled": recalled, "past": ops.concatenate([past, query], axis=1)}
