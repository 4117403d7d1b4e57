"""Chooses the length penalty on the validation set."""

from collections.abc import Sequence
from typing import NamedTuple

from tfnmt.formats.entries import Pair
from tfnmt.inference.graph_translator import GraphTranslator
from tfnmt.inference.validate import bleu_of
from tfnmt.metrics.bleu import Bleu

LENGTH_PENALTIES = (0.6, 1.0, 1.3, 1.6, 2.0)
# With fewer pairs or a smaller gain, the winner is mostly luck.
LEAST_PAIRS, LEAST_GAIN = 300, 0.2


class Trial(NamedTuple):
    bleu: float
    penalty: float
    translations: list[str]


def try_length_penalties(
    translator: GraphTranslator, pairs: Sequence[Pair], bleu: Bleu, tune: bool
) -> tuple[Trial, Trial]:
    """The trial of the translator's own penalty, and of the one to use: with `tune`, any that clearly beats it."""
    sources, penalties = [source for source, _ in pairs], [translator.config.length_penalty]
    if tune and len(pairs) >= LEAST_PAIRS and translator.config.beam_size > 1:
        penalties += LENGTH_PENALTIES
        found = translator.under_length_penalties(sources, penalties)
    else:
        found = [translator.best(sources)]
    trials = [
        Trial(bleu_of(texts, pairs, bleu), penalty, texts) for penalty, texts in zip(penalties, found, strict=True)
    ]
    own, best = trials[0], max(trials)
    return own, best if best.bleu >= own.bleu + LEAST_GAIN else own
