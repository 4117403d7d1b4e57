"""How far to trust a translation: the chrF to expect against a translator's, as a logistic function of some signs."""

from collections.abc import Mapping
from typing import NamedTuple

import tensorflow as tf

from tfnmt.inference.records import Translated
from tfnmt.memory.matches import Matches
from tfnmt.memory.similarity import GUIDING, NEAREST

Calibration = Mapping[str, float]  # a coefficient for each sign

DOUBT = 0.5  # multiplies the confidence in a fault that chrF would hardly notice, and a reader would


class Signs(NamedTuple):
    """All are [rows], about each row's best translation."""

    constant: tf.Tensor
    token_probability: tf.Tensor  # the geometric mean
    sentence_probability: tf.Tensor  # the geometric mean
    log_length: tf.Tensor  # of a mean source sentence, in tokens
    repeats: tf.Tensor  # the share of its pairs of tokens that it has said before, beyond the source's share
    shortfall: tf.Tensor  # how much shorter it is than usual for such a source, as a logarithm
    coverage: tf.Tensor  # the share of the source that had attention
    guidance: tf.Tensor  # how much guides raised the mean token's probability
    similarity: tf.Tensor  # of the closest entry, beyond a half


# Fitted to the validation pairs of three small models: captions and interface strings into German, and a manual
# into Chinese. The last two coefficients were fitted afterwards, with memories of the models' training pairs.
DEFAULT_CALIBRATION: Calibration = {
    "constant": -2.75,
    "token_probability": 3.9,
    "sentence_probability": 0.7,
    "log_length": 0.3,
    "repeats": -1.5,
    "shortfall": -0.7,
    "coverage": 0.2,
    "guidance": 2.0,
    "similarity": 1.4,
}


def signs_of(translated: Translated, similarity: tf.Tensor, length_ratio: float) -> Signs:
    """Given the `similarity` [rows] of each row's closest entry, and the usual target tokens for a source token."""
    sentences, rows = translated.sentences, tf.size(translated.too_long)
    source, target = sentences.document.source, sentences.best()

    def total(values: tf.Tensor) -> tf.Tensor:
        return tf.math.unsorted_segment_sum(tf.cast(values, tf.float32), sentences.document.row, rows)

    count = tf.maximum(total(tf.ones_like(sentences.document.row)), 1)
    source_tokens, target_tokens = (tf.maximum(total(side.row_lengths()), 1) for side in (source, target))
    log_prob = total(sentences.found.model_log_prob)
    token_probability = tf.exp(log_prob / target_tokens)
    guided_probability = tf.exp(total(sentences.found.log_prob) / target_tokens)
    return Signs(
        constant=tf.ones([rows]),
        token_probability=token_probability,
        sentence_probability=tf.exp(log_prob / count),
        log_length=tf.math.log(source_tokens / count),
        repeats=tf.nn.relu(total(repeats_in(target)) / target_tokens - total(repeats_in(source)) / source_tokens),
        shortfall=tf.nn.relu(tf.math.log(length_ratio * source_tokens / target_tokens)),
        coverage=total(sentences.found.coverage) / count,
        guidance=tf.where(similarity >= GUIDING, guided_probability - token_probability, 0.0),
        similarity=tf.nn.relu(similarity - 0.5),
    )


def repeats_in(ids: tf.RaggedTensor) -> tf.Tensor:
    """How many of each sentence's pairs of neighbouring tokens have occurred in it before, or are one token twice."""
    token, sentence = tf.cast(ids.values, tf.int64), tf.cast(ids.value_rowids(), tf.int64)
    inside = sentence[1:] == sentence[:-1]
    first, second, sentence = token[:-1][inside], token[1:][inside], sentence[1:][inside]
    pairs, _ = tf.unique((sentence * 2**40 + first * 2**20 + second)[first != second])
    distinct = tf.math.unsorted_segment_sum(tf.ones_like(pairs), pairs // 2**40, ids.nrows())
    return tf.cast(ids.row_lengths(), tf.int64) - 1 - distinct


def confidence_of(
    translated: Translated, matches: Matches, length_ratio: float, calibration: Calibration | None
) -> tf.Tensor:
    """[rows], given the `matches` that guided them. Text that was only copied has 1, and a refused row has 0."""
    document, rows = translated.sentences.document, tf.size(translated.too_long)
    signs = signs_of(translated, matches.similarity[:, 0], length_ratio)
    coefficients = {**DEFAULT_CALIBRATION, **(calibration or {})}
    expected = tf.sigmoid(tf.add_n([coefficients[name] * sign for name, sign in signs._asdict().items()]))

    def in_any_sentence(flags: tf.Tensor) -> tf.Tensor:
        return tf.math.unsorted_segment_max(tf.cast(flags, tf.int32), document.row, rows) > 0

    # Words of the source have changed, and the match's translation came back as it was.
    is_stale = (translated.translations[:, 0] == matches.target[:, 0]) & (matches.similarity[:, 0] < NEAREST)
    expected = tf.where(is_stale | in_any_sentence(document.converted), DOUBT * expected, expected)
    is_searched = in_any_sentence(tf.ones_like(document.converted))
    return tf.where(translated.too_long, 0.0, tf.where(is_searched, expected, 1.0))
