"""Attention over the source (Bahdanau et al. 2015; Luong et al. 2015), and over the decoder's own past."""

import keras
from keras import ops

from tfnmt.config.model import ModelConfig
from tfnmt.model.alignment_bias import AlignmentBias
from tfnmt.model.fast.deferred_gradients import matmul
from tfnmt.model.grouping import EqualGroups, Grouping
from tfnmt.model.layers import Configured, Linear
from tfnmt.model.scores import SCORES
from tfnmt.model.state import UNUSED, AttentionInput, AttentionState, Encoded, Memory, Tensor
from tfnmt.model.windows import EXCLUDED, WINDOWS

MOST_FERTILITY = 3.0
LEAST_FERTILITY = 0.1  # where it divides coverage
SHORTCUT_WEIGHT = 0.5


@keras.saving.register_keras_serializable("tfnmt")
class Attention(Configured):
    """Weighs the source's positions for a query q, and averages them.

        a_ti = softmax_i(score(q, m_i))
        c_t  = Σ_i a_ti m_i

    The decoder only ever uses c_t as W_c c_t, which equals Σ_i a_ti W_c m_i. So W_c is applied to each m_i
    once, in `initialize`, and the context that a call returns has it applied already.

    Args:
        config: A ModelConfig, whose `attention` names the score. It also reads `window`, `window_size`,
            `position_features`, `coverage`, `fertility`, `normalise_keys` and `lexical_shortcut`.
    """

    def make_weights(self, config: ModelConfig) -> None:
        self.score = self.sublayer(SCORES[config.attention], config)
        self.to_values = self.sublayer(Linear, config.memory_size, config.embedding_size)  # W_c
        self.to_fertility = self.sublayer(Linear, config.memory_size, 1, bias="zeros") if config.fertility else None
        self.window = self.sublayer(WINDOWS[config.window], config) if config.window != "global" else None
        biased = config.position_features or config.coverage
        self.alignment_bias = self.sublayer(AlignmentBias, config) if biased else None
        self.needs_positions = biased or config.window != "global"

    def initialize(self, encoded: Encoded) -> tuple[Memory, AttentionState]:
        """All that can be computed from the source alone, and the state before the first step."""
        values = self.to_values(encoded.states)
        if self.config.lexical_shortcut and encoded.embeddings is not UNUSED:
            # A short path from a source word to its translation, after Nguyen and Chiang 2018.
            values += SHORTCUT_WEIGHT * encoded.embeddings

        fertility = UNUSED
        if self.to_fertility:  # 3 σ(w · m_i + b), of Tu et al. 2016
            logits = ops.cast(self.to_fertility(encoded.states)[..., 0], "float32")
            fertility = MOST_FERTILITY * ops.sigmoid(logits)

        real = ops.cast(encoded.mask, "float32")
        padding_bias = (1 - real[:, None]) * EXCLUDED
        memory = Memory(encoded.mask, self.score.keys(encoded.states), values, padding_bias, fertility)
        state = AttentionState(
            step=ops.ones_like(real[:, :1]) if self.needs_positions else UNUSED,
            coverage=ops.zeros_like(real) if self.config.coverage else UNUSED,
        )
        return memory, state

    def call(
        self,
        query: Tensor,  # [rows, state_size]
        memory: Memory,
        state: AttentionState,
        *,
        grouping: Grouping | None = None,  # by default, every sentence has as many rows
    ) -> tuple[Tensor, Tensor, AttentionState]:
        """The context W_c c_t [rows, embedding_size], the weights a_t as float32 [rows, source], and the next state."""
        grouping = grouping or EqualGroups(ops.shape(memory.values)[0])
        queries = grouping.by_sentence(query)  # [batch, beams, state_size]
        inputs = self.collect_inputs(queries, memory, state, grouping) if self.needs_positions else None

        scores = ops.cast(self.score(queries, memory.keys), "float32")  # [batch, beams, source]
        scores += memory.padding_bias
        if self.alignment_bias:
            scores += self.alignment_bias(inputs)
        weights = self.window(scores, inputs) if self.window else ops.softmax(scores)
        context = matmul(ops.cast(weights, self.compute_dtype), memory.values)  # [batch, beams, embedding_size]

        weights = grouping.by_row(weights)
        state = AttentionState(
            step=state.step + 1 if self.needs_positions else UNUSED,
            coverage=state.coverage + weights if self.config.coverage else UNUSED,
        )
        return grouping.by_row(context), weights, state

    def collect_inputs(
        self, queries: Tensor, memory: Memory, state: AttentionState, grouping: Grouping
    ) -> AttentionInput:
        coverage = grouping.by_sentence(state.coverage) if self.config.coverage else UNUSED
        if self.config.coverage and self.config.fertility:
            coverage /= ops.maximum(memory.fertility[:, None], LEAST_FERTILITY)
        return AttentionInput(
            queries,
            step=grouping.by_sentence(state.step),
            positions=ops.cast(ops.arange(ops.shape(memory.mask)[1]) + 1, "float32")[None, None],
            length=ops.sum(ops.cast(memory.mask, "float32"), axis=1)[:, None, None],
            coverage=coverage,
        )


class SelfAttention(Configured):
    """Multiplicative attention over the decoder's earlier states (as in Paulus et al. 2018).

    b_tj = softmax_j(h_jᵀ W h_t)      for j < t, where h_0 is zeros
    d_t  = Σ_j b_tj h_j
    """

    def make_weights(self, config: ModelConfig) -> None:
        self.from_query = self.sublayer(Linear, config.state_size, config.state_size)  # W
        self.to_output = self.sublayer(Linear, config.state_size, config.embedding_size)  # W_d

    def call(
        self,
        hidden: Tensor,  # h_t [rows, state_size]
        history: Tensor,  # h_0 … h_(t-1) [rows, t, state_size]
    ) -> tuple[Tensor, Tensor]:
        """W_d d_t [rows, embedding_size], and the history with h_t added."""
        hidden = hidden[:, None]
        scores = ops.matmul(self.from_query(hidden), ops.swapaxes(history, 1, 2))  # [rows, 1, t]
        context = ops.matmul(ops.softmax(scores), history)[:, 0]
        return self.to_output(context), ops.concatenate([history, hidden], axis=1)
