"""The decoder. Its one step is taken by training, scoring, search and the export alike."""

import keras
from keras import ops

from tfnmt.config.model import ModelConfig
from tfnmt.model.attention import Attention, SelfAttention
from tfnmt.model.cells import StackedCells
from tfnmt.model.dropout import NO_DROPOUT, Dropout
from tfnmt.model.grouping import Grouping
from tfnmt.model.layers import Configured, Linear
from tfnmt.model.state import UNUSED, AttentionState, DecoderState, Encoded, Memory, Tensor


@keras.saving.register_keras_serializable("tfnmt")
class Decoder(Configured):
    """Turns the previous token and the source into h̃_t, from which the output layer predicts y_t.

    By default it is the decoder of Luong et al. 2015, with input feeding:

        h_t = cell([y_(t-1); h̃_(t-1)], h_(t-1))
        c_t = attention(h_t)
        h̃_t = tanh(W [c_t; h_t])

    With `query="previous"` it attends first, as in Bahdanau et al. 2015:

        c_t = attention(h_(t-1))
        h_t = cell([y_(t-1); W_c c_t], h_(t-1))

    Without attention there is no c_t (Sutskever et al. 2014), or it is the source's summary at every step
    (Cho et al. 2014). Nothing is really concatenated: W [a; b] is computed as W_a a + W_b b, so
    h̃_t = tanh(W_c c_t + W_h h_t).

    Args:
        config: A ModelConfig. Options are read when the graph is traced, so one that is off costs nothing.
    """

    def make_weights(self, config: ModelConfig) -> None:
        width = config.embedding_size  # of a token, a context and h̃_t alike
        self.cells = self.sublayer(StackedCells, config)
        self.bridge = self.sublayer(Linear, config.memory_size, config.decoder_layers * config.state_size, bias="zeros")

        # What enters the first cell besides the token.
        repeats_summary = config.summary == "every-step"
        feeds_context = repeats_summary or config.query == "previous"
        self.feed_attentional = self.sublayer(Linear, width, self.cells.gates_size) if config.input_feeding else None
        self.feed_context = self.sublayer(Linear, width, self.cells.gates_size) if feeds_context else None

        # The terms of h̃_t.
        self.attention = self.sublayer(Attention, config) if config.attention != "none" else None
        self.from_summary = self.sublayer(Linear, config.memory_size, width) if repeats_summary else None
        self.self_attention = self.sublayer(SelfAttention, config) if config.self_attention else None
        self.from_hidden = self.sublayer(Linear, config.state_size, width)  # W_h

    def initialize(self, encoded: Encoded) -> tuple[Memory, DecoderState]:
        """The memory that every step reads, and the state before the first, with one row for each sentence."""
        config, batch = self.config, ops.shape(encoded.mask)[0]
        memory, attention_state = Memory(encoded.mask), AttentionState()
        if self.attention:
            memory, attention_state = self.attention.initialize(encoded)

        # Each layer starts from h_0 = tanh(W summary + b), as does an LSTM's memory cell.
        starts = ops.split(ops.tanh(self.bridge(encoded.summary)), config.decoder_layers, axis=1)
        dtype = self.compute_dtype
        return memory, DecoderState(
            cells=tuple((start,) * self.cells.cell.state_tensors for start in starts),
            attention=attention_state,
            query=starts[-1] if config.query == "previous" else UNUSED,
            attentional=ops.zeros((batch, config.embedding_size), dtype) if config.input_feeding else UNUSED,
            summary=self.from_summary(encoded.summary) if self.from_summary else UNUSED,
            history=ops.zeros((batch, 1, config.state_size), dtype) if config.self_attention else UNUSED,
        )

    def input_gates(self, embeddings: Tensor) -> Tensor:
        """A token's share of the first cell's gates, [..., gates], from its embedding [..., embedding_size].

        It is apart from `step` so that it can be computed ahead, for all steps or for all tokens.
        """
        return self.cells.from_input[0](embeddings)

    def step(
        self,
        gates: Tensor,  # `input_gates` of y_(t-1), [rows, gates]
        state: DecoderState,
        memory: Memory,
        dropout: Dropout = NO_DROPOUT,
        grouping: Grouping | None = None,  # for a search whose sentences have unequal numbers of rows
    ) -> tuple[Tensor, DecoderState, Tensor]:
        """h̃_t [rows, embedding_size], the next state, and the attention weights as float32 [rows, source]."""
        config = self.config
        attention_state, history = state.attention, state.history
        context = state.summary  # it stands in for c_t where there is no attention

        # Bahdanau: attend from h_(t-1).
        if self.attention and config.query == "previous":
            context, weights, attention_state = self.attention(state.query, memory, state.attention, grouping=grouping)

        # Advance the cells to h_t.
        if self.feed_attentional:  # input feeding
            gates += self.feed_attentional(state.attentional)
        if self.feed_context:
            gates += self.feed_context(context)
        hidden, cells = self.cells(gates, state.cells, dropout=dropout)

        # Luong: attend from h_t.
        if not self.attention:
            weights = ops.zeros((ops.shape(hidden)[0], ops.shape(memory.mask)[1]), "float32")
        elif config.query == "current":
            context, weights, attention_state = self.attention(hidden, memory, state.attention, grouping=grouping)

        # The attentional layer, h̃_t = tanh(W [c_t; h_t]). Each context comes with its part of W applied.
        total = self.from_hidden(hidden)
        if self.attention or self.from_summary:
            total += context
        if self.self_attention:
            own_context, history = self.self_attention(hidden, history)
            total += own_context
        attentional = ops.tanh(total)

        next_state = DecoderState(
            cells=cells,
            attention=attention_state,
            query=hidden if config.query == "previous" else UNUSED,
            attentional=attentional if config.input_feeding else UNUSED,
            summary=state.summary,
            history=history,
        )
        return attentional, next_state, weights

    def call(self, embeddings: Tensor, state: DecoderState, memory: Memory) -> tuple[Tensor, DecoderState, Tensor]:
        """`step`, from the embeddings [rows, embedding_size] of y_(t-1)."""
        return self.step(self.input_gates(embeddings), state, memory)
