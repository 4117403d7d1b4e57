"""What callers get for one text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tfnmt.base.ids import IMPOSSIBLE
from tfnmt.inference.contract import Arrays
from tfnmt.memory.similarity import band_of


class Match(NamedTuple):
    """The memory's closest entry."""

    source: str
    target: str
    similarity: float  # from 0 to 1, where only the text itself has 1


class Draft(NamedTuple):
    translation: str
    confidence: float  # from 0 to 1
    match: Match | None
    band: str  # "known", "close" or "new"

    @classmethod
    def of(cls, translation: str, confidence: float, match: Match | None) -> Draft:
        return cls(translation, confidence, match, band_of(match.similarity if match else 0.0))


class Hypothesis(NamedTuple):
    translation: str
    score: float
    tokens: list[str]


class Detail(NamedTuple):
    """What a memory supplied has no tokens or attention, and adds nothing to a score."""

    hypotheses: list[Hypothesis]  # best first
    source_tokens: list[str]
    attention: np.ndarray  # [the best hypothesis's tokens, source tokens]
    confidence: float = 0.0  # in the best hypothesis, from 0 to 1
    match: Match | None = None


def unpack(outputs: Arrays) -> list[Detail]:
    """The rows of the `detailed` signature, without their padding."""

    def strings(values: np.ndarray) -> list[str]:
        return [value.decode() for value in values]

    details, confidences = [], confidence_in(outputs)
    for row, source_length in enumerate(outputs["source_length"]):
        texts, scores, tokens, lengths = (
            outputs[name][row] for name in ("translations", "scores", "tokens", "lengths")
        )
        hypotheses = [
            Hypothesis(texts[rank].decode(), float(scores[rank]), strings(tokens[rank, : lengths[rank]]))
            for rank in np.flatnonzero(scores > IMPOSSIBLE / 2)
        ]
        source_tokens = strings(outputs["source_tokens"][row, :source_length])
        attention = outputs["attention"][row, : lengths[0], :source_length].copy()
        details.append(Detail(hypotheses, source_tokens, attention, float(confidences[row])))
    return details


def confidence_in(outputs: Arrays) -> np.ndarray:
    """An export of format 1 has no confidence. The mean probability of its tokens stands in, uncalibrated."""
    return outputs["confidence"] if "confidence" in outputs else np.exp(outputs["scores"][:, 0])


def joined(parts: Sequence[Detail], ranked: Sequence[tuple[str, float]], confidence: float) -> Detail:
    """The detail of a row with these `ranked` translations and scores, given those of its searched `parts`."""
    hypotheses = []
    for rank, (translation, score) in enumerate(ranked):
        chosen = (part.hypotheses[rank if rank < len(part.hypotheses) else 0] for part in parts)
        hypotheses.append(
            Hypothesis(translation, score, [token for hypothesis in chosen for token in hypothesis.tokens])
        )
    source_tokens = [token for part in parts for token in part.source_tokens]
    attention, top, left = np.zeros((len(hypotheses[0].tokens), len(source_tokens)), np.float32), 0, 0
    for part in parts:
        height, width = part.attention.shape
        attention[top : top + height, left : left + width] = part.attention
        top, left = top + height, left + width
    return Detail(hypotheses, source_tokens, attention, confidence)
