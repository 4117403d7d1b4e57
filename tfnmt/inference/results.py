"""One row of the `detailed` signature, without its padding."""

from typing import NamedTuple

import numpy as np

from tfnmt.base.ids import IMPOSSIBLE


class Hypothesis(NamedTuple):
    translation: str
    score: float
    tokens: list[str]


class Detail(NamedTuple):
    hypotheses: list[Hypothesis]  # best first
    source_tokens: list[str]
    attention: np.ndarray  # [the best hypothesis's tokens, source tokens]


def unpack(outputs: dict[str, np.ndarray]) -> list[Detail]:
    def strings(values: np.ndarray) -> list[str]:
        return [value.decode() for value in values]

    details = []
    for row, source_length in enumerate(outputs["source_length"]):
        texts, scores, tokens, lengths = (
            outputs[name][row] for name in ("translations", "scores", "tokens", "lengths")
        )
        hypotheses = [
            Hypothesis(texts[rank].decode(), float(scores[rank]), strings(tokens[rank, : lengths[rank]]))
            for rank in np.flatnonzero(scores > IMPOSSIBLE / 2)
        ]
        source_tokens = strings(outputs["source_tokens"][row, :source_length])
        details.append(
            Detail(hypotheses, source_tokens, outputs["attention"][row, : lengths[0], :source_length].copy())
        )
    return details
