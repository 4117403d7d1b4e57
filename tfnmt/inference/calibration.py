"""Fits the coefficients of confidence to a model, on pairs that it did not train on."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf
from sacrebleu.metrics import CHRF

from tfnmt.formats.entries import Pair
from tfnmt.inference.confidence import DEFAULT_CALIBRATION, Signs, signs_of
from tfnmt.inference.graph_translator import GraphTranslator

PRIOR_WEIGHT = 0.5  # holds a coefficient near its default where the pairs say little about it
NEWTON_STEPS = 20


def calibrate(translator: GraphTranslator, pairs: Sequence[Pair]) -> dict[str, float]:
    """The coefficients with which confidence best predicts each translation's chrF. No memory is used."""
    sources = tf.constant([source for source, _ in pairs], tf.string)
    translated = translator.translate(sources, tf.zeros_like(sources, tf.int32), False)
    signs = signs_of(translated, tf.zeros(len(pairs)), translator.vocabulary.length_ratio)
    translations = [text.decode() for text in translated.translations.numpy()[:, 0]]
    quality = chrf_shares(translations, [reference for _, reference in pairs])
    searched = np.unique(translated.sentences.document.row)
    return fitted(np.stack(signs, axis=1)[searched], quality[searched])


def chrf_shares(translations: Sequence[str], references: Sequence[str]) -> np.ndarray:
    chrf = CHRF()
    return np.array(
        [chrf.sentence_score(ours, [theirs]).score / 100 for ours, theirs in zip(translations, references, strict=True)]
    )


def fitted(signs: np.ndarray, quality: np.ndarray) -> dict[str, float]:
    """Logistic regression of `quality` [pairs] on `signs` [pairs, signs], with a Gaussian prior at the defaults."""
    prior = np.array([DEFAULT_CALIBRATION[name] for name in Signs._fields])
    coefficients = prior.copy()
    # A logistic curve's slope is at most 1/4. Steps that assume as much cannot overshoot (Böhning and Lindsay 1988).
    curvature = signs.T @ signs / 4 + PRIOR_WEIGHT * np.eye(len(prior))
    for _ in range(NEWTON_STEPS):
        expected = 1 / (1 + np.exp(-signs @ coefficients))
        gradient = signs.T @ (expected - quality) + PRIOR_WEIGHT * (coefficients - prior)
        coefficients -= np.linalg.solve(curvature, gradient)
    return {name: round(float(value), 4) for name, value in zip(Signs._fields, coefficients, strict=True)}
