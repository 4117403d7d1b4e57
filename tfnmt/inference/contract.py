"""What the signatures and their callers agree on. This imports no TensorFlow."""

from collections.abc import Sequence

import numpy as np

from tfnmt.memory.similarity import MATCHES, NO_FORM

Arrays = dict[str, np.ndarray]

# The values of `status`. A row that is CROWDED has its translations, but would need a smaller batch for the rest.
OK, TOO_LONG, CROWDED = range(3)

# Rows are padded to the longest, and a server merges callers. So a batch of n rows shows the tokens and attention
# only of rows of up to MOST_SHOWN_TOKENS / √n tokens, which keeps its attention to 4 MiB.
MOST_SHOWN_TOKENS = 1024
ALWAYS_SHOWN_TOKENS = 64


def plain_inputs(signature: str, texts: Sequence[str | bytes] | np.ndarray) -> Arrays:
    """A signature's inputs for these texts, with nothing else asked for. `guided` then uses no memory at all."""
    text, rows = np.array(texts, object), len(texts)
    beam_size = np.zeros(rows, np.int32)
    match signature:
        case "score":
            return {"source": text, "target": text}
        case "detailed":
            return {"text": text, "beam_size": beam_size}
        case "recall":
            return {"text": text, "context": np.full(rows, b"", object), "form": np.full(rows, NO_FORM, np.int32)}
        case "guided":
            return {
                "text": text,
                "beam_size": beam_size,
                "in_detail": np.zeros(rows, bool),
                "match_source": np.full((rows, MATCHES), b"", object),
                "match_target": np.full((rows, MATCHES), b"", object),
                "match_similarity": np.zeros((rows, MATCHES), np.float32),
            }
    return {"text": text}
