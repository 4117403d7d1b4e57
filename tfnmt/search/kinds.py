"""The kinds of token that constraints tell apart. END and each span id is a kind of its own, under its own number."""

from collections.abc import Sequence

import numpy as np

from tfnmt.base.ids import END, FIRST_ORDINARY, PAD, SPANS_END

NEVER = PAD  # padding, UNKNOWN, START, and the hints that only sources have
BLANK = SPANS_END  # nothing but spaces
WORD = BLANK + 1  # any other text
KINDS = WORD + 1


def token_kinds(pieces: Sequence[str]) -> np.ndarray:
    """int32 [vocabulary], from SentencePiece's names of the tokens."""
    kinds = np.array([WORD if piece.replace("<0x20>", "").replace("▁", "").strip() else BLANK for piece in pieces])
    kinds[:FIRST_ORDINARY] = NEVER
    kinds[END:SPANS_END] = range(END, SPANS_END)
    return kinds.astype(np.int32)
