"""BLEU of a translator on raw pairs."""

from collections.abc import Sequence

from tfnmt.formats.entries import Pair
from tfnmt.inference.graph_translator import GraphTranslator
from tfnmt.metrics.bleu import Bleu
from tfnmt.metrics.tokenizer import tokenizer_for


def metric_for(pairs: Sequence[Pair], tokenize: str | None) -> Bleu:
    return Bleu(tokenize or tokenizer_for([reference for _, reference in pairs]))


def validate(translator: GraphTranslator, pairs: Sequence[Pair], bleu: Bleu) -> float:
    return bleu_of(translator.best([source for source, _ in pairs]), pairs, bleu)


def bleu_of(translations: Sequence[str], pairs: Sequence[Pair], bleu: Bleu) -> float:
    bleu.reset_state()
    bleu.update_state([reference for _, reference in pairs], translations)
    return float(bleu.result())
