"""The records that pass from the encoder to the decoder, and from one step to the next.

Every tensor has sentences or hypotheses as its first axis, so that search can reorder and drop them.
"""

from typing import Any, NamedTuple

Tensor = Any  # of whichever backend Keras runs on

# A field that the chosen options do not need. Unlike None, it may pass through a graph loop.
UNUSED: Any = ()


class Encoded(NamedTuple):
    """All that the decoder learns of the source."""

    states: Tensor  # m_i [batch, source, memory_size]
    mask: Tensor  # [batch, source], true at real positions
    summary: Tensor  # [batch, memory_size], the "thought vector"
    embeddings: Tensor = UNUSED  # [batch, source, embedding_size], for the lexical shortcut


class Memory(NamedTuple):
    """What attention reads. It is computed once for a sentence, whose beams share it."""

    mask: Tensor  # [batch, source], true at real positions
    keys: Tensor = UNUSED  # the source's share of the score; see `scores.py`
    values: Tensor = UNUSED  # W_c m_i [batch, source, embedding_size]
    padding_bias: Tensor = UNUSED  # float32 [batch, 1, source]: 0 at real positions, and else EXCLUDED
    fertility: Tensor = UNUSED  # float32 [batch, source], the attention that each position should get in all


class AttentionState(NamedTuple):
    """What attention carries between steps. Plain global attention carries nothing."""

    step: Tensor = UNUSED  # t, float32 [rows, 1]
    coverage: Tensor = UNUSED  # Σ a_t'i over earlier steps, float32 [rows, source]


class AttentionInput(NamedTuple):
    """What a window or a position feature may depend on. Positions and steps count from 1, as in the papers."""

    queries: Tensor  # [batch, beams, state_size]
    step: Tensor  # t, float32 [batch, beams, 1]
    positions: Tensor  # i, float32 [1, 1, source]
    length: Tensor  # S without padding, float32 [batch, 1, 1]
    coverage: Tensor  # float32 [batch, beams, source], divided by fertility; or UNUSED


CellState = tuple[Tensor, ...]  # (h,), or an LSTM's (h, c); each [rows, width]


class DecoderState(NamedTuple):
    """What the decoder carries into step t."""

    cells: tuple[CellState, ...]  # one for each layer
    attention: AttentionState
    query: Tensor  # h_(t-1) [rows, state_size] if it attends, as in Bahdanau's decoder; or UNUSED
    attentional: Tensor  # h̃_(t-1) [rows, embedding_size] with input feeding; or UNUSED
    summary: Tensor  # [rows, embedding_size] if the source's summary enters every step; or UNUSED
    history: Tensor  # zeros, then h_1 … h_(t-1) [rows, t, state_size] with self-attention; or UNUSED
