"""What the decoder reads, and what it carries from step to step."""

from typing import Any, NamedTuple, Protocol

from tfnmt.model.dropout import Dropout

Tensor = Any  # of whichever backend Keras runs on

# Every entry is [rows, ...], so search can reorder it. A sentence has one row in training and
# one row a beam in search.
DecoderState = dict[str, Tensor]


class Encoded(NamedTuple):
    states: Tensor  # [batch, source, memory_size]
    mask: Tensor  # [batch, source], true at real positions
    summary: Tensor  # [batch, memory_size], the encoder's last state
    embeddings: Tensor  # [batch, source, embedding_size]


# Every entry is [batch, ...] and fixed for a sentence, whose beams share the one copy:
# "mask", and whatever a stage computes from the source ahead of the loop.
Memory = dict[str, Tensor]


class Stage(Protocol):
    """One part of the decoder's step."""

    def start(self, encoded: Encoded) -> tuple[Memory, DecoderState]:
        """What this stage needs from the source, and the entries that it carries between steps."""

    def step(self, frame: DecoderState, memory: Memory, drop: Dropout) -> DecoderState:
        """New entries, given the state and all that earlier stages made in this step."""
