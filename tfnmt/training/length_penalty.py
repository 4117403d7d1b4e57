"""Chooses the length penalty on the validation set."""

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from tfnmt.inference.graph_translator import GraphTranslator
from tfnmt.inference.validate import bleu_of
from tfnmt.training.callbacks.validation import BleuValidation

LENGTH_PENALTIES = (0.6, 1.3, 1.6, 2.0)
# With fewer pairs or a smaller gain, the winner is mostly luck.
LEAST_PAIRS, LEAST_GAIN = 300, 0.2


class Trial(NamedTuple):
    bleu: float
    penalty: float


def better_length_penalty(validation: BleuValidation) -> Trial | None:
    """The best penalty, if it clearly beats the translator's own."""
    translator, pairs = validation.translator, validation.pairs
    if len(pairs) < LEAST_PAIRS or translator.config.beam_size == 1:
        return None
    penalties = [translator.config.length_penalty, *LENGTH_PENALTIES]
    found = reranked(translator, [source for source, _ in pairs], penalties)
    own, *others = (bleu_of(translations, pairs, validation.bleu) for translations in found)
    best = max(map(Trial, others, LENGTH_PENALTIES))
    return best if best.bleu >= own + LEAST_GAIN else None


def reranked(translator: GraphTranslator, texts: Sequence[str], penalties: Sequence[float]) -> list[list[str]]:
    """The translations under each length penalty. It only ranks finished hypotheses, so one search serves all."""
    found = translator.translate(tf.constant(texts), tf.zeros([len(texts)], tf.int32), True)
    sentences, ranks = found.target_scores.shape
    lengths = tf.reshape(tf.cast(found.target.row_lengths(), tf.float32), [ranks, sentences])
    powers = translator.config.length_penalty - tf.constant(penalties, tf.float32)[:, None, None]
    winners = tf.argmax(tf.transpose(found.target_scores) * lengths**powers, 1, tf.int32)  # [penalties, sentences]
    target = tf.gather(found.target, tf.reshape(winners * sentences + tf.range(sentences), [-1]))
    written = translator.pipeline.write(found.document, target, len(penalties))
    return [[text.decode() for text in texts] for texts in written.numpy().T]
