"""The three signatures. Under server batching one error would fail every caller, and each output
needs one row for each input row. So nothing here asserts, and everything is dense and batch first."""

from collections.abc import Callable

import tensorflow as tf

from tfnmt.base.ids import IMPOSSIBLE
from tfnmt.inference.graph_translator import GraphTranslator, Translated
from tfnmt.text.pieces import total_before

# Callers in one batch are padded to the longest, so a very long row gets no tokens or attention.
MAX_DETAILED_TOKENS = 1024
OK, TOO_LONG = 0, 1


def signatures(translator: GraphTranslator, languages: tuple[str | None, str | None]) -> dict[str, Callable]:
    def serving_default(text: tf.Tensor) -> dict[str, tf.Tensor]:
        translated = translator.translate(text, tf.zeros_like(text, tf.int32), False)
        return {"translation": translated.translations[:, 0]}

    def detailed(text: tf.Tensor, beam_size: tf.Tensor) -> dict[str, tf.Tensor]:
        # Without server batching, nothing checks that the two inputs are equally long.
        beam_size = tf.concat([beam_size, tf.zeros_like(text, tf.int32)], axis=0)[: tf.size(text)]
        return details(translator, translator.translate(text, beam_size, True)) | {
            "source_lang": tf.fill(tf.shape(text), languages[0] or ""),
            "target_lang": tf.fill(tf.shape(text), languages[1] or ""),
        }

    def score(source: tf.Tensor, target: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"log_prob": translator.score(source, tf.reshape(target, tf.shape(source)))}

    def traced(function: Callable, **inputs: tf.DType) -> Callable:
        specs = [tf.TensorSpec([None], dtype, name) for name, dtype in inputs.items()]
        return tf.function(function, input_signature=specs, autograph=False)

    return {
        "serving_default": traced(serving_default, text=tf.string),
        "detailed": traced(detailed, text=tf.string, beam_size=tf.int32),
        "score": traced(score, source=tf.string, target=tf.string),
    }


def details(translator: GraphTranslator, translated: Translated) -> dict[str, tf.Tensor]:
    """The outputs of `detailed`. A row's sentences follow one another, with attention in diagonal blocks."""
    rows, ranks = tf.unstack(tf.shape(translated.scores), 2)
    row, sentences = translated.document.row, tf.size(translated.document.row)
    source_sizes = tf.cast(translated.document.source.row_lengths(), tf.int32)  # [sentences]
    target_sizes = tf.transpose(tf.reshape(tf.cast(translated.target.row_lengths(), tf.int32), [ranks, sentences]))
    sizes = tf.concat([source_sizes[:, None], target_sizes], axis=1)  # [sentences, 1 + ranks]
    totals = tf.math.unsorted_segment_sum(sizes, row, rows)
    shown = tf.reduce_max(totals, axis=1, keepdims=True) <= MAX_DETAILED_TOKENS
    shown &= tf.pad(translated.scores > IMPOSSIBLE, [[0, 0], [1, 0]], constant_values=True)
    lengths, offsets = tf.where(shown, totals, 0), total_before(sizes, row)
    source_width, target_width = (tf.maximum(0, tf.reduce_max(x)) for x in (lengths[:, 0], lengths[:, 1:]))

    # The source's tokens are laid out with the hypotheses', as one more rank.
    ids = tf.concat([translated.document.source, translated.target], axis=0)
    text, place = places_in(ids)
    side, sentence = text // tf.maximum(sentences, 1), text % tf.maximum(sentences, 1)
    sentences_of_rows = tf.tile(tf.range(sentences), [1 + ranks])
    names = translator.pipeline.token_names(translated.document, ids, sentences_of_rows)
    at = tf.stack([tf.gather(row, sentence), side, tf.gather_nd(offsets, tf.stack([sentence, side], 1)) + place], 1)
    kept = tf.gather_nd(shown, at[:, :2])
    blank = tf.fill([rows, 1 + ranks, tf.maximum(source_width, target_width)], "")
    tokens = tf.tensor_scatter_nd_update(blank, at[kept], names[kept])

    sentence, cell = places_in(translated.attention)
    width, corner = tf.gather(source_sizes, sentence), tf.gather(offsets[:, :2], sentence)
    at = tf.stack([tf.gather(row, sentence), corner[:, 1] + cell // width, corner[:, 0] + cell % width], 1)
    kept = tf.gather(shown[:, 0], at[:, 0])
    zeros = tf.zeros([rows, target_width, source_width])
    return {
        "status": tf.where(translated.too_long, TOO_LONG, OK),
        "translations": translated.translations,
        "scores": translated.scores,
        "source_tokens": tokens[:, 0, :source_width],
        "source_length": lengths[:, 0],
        "tokens": tokens[:, 1:, :target_width],
        "lengths": lengths[:, 1:],
        "attention": tf.tensor_scatter_nd_update(zeros, at[kept], translated.attention.values[kept]),
    }


def places_in(ragged: tf.RaggedTensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The row and the column of each value."""
    rows = tf.cast(ragged.value_rowids(), tf.int32)
    return rows, tf.range(tf.size(rows)) - tf.cast(tf.gather(ragged.row_splits, rows), tf.int32)
