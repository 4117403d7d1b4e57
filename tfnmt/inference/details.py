"""Tokens and attention, laid out densely by row. A row's sentences follow one another, in diagonal blocks."""

from typing import NamedTuple

import tensorflow as tf

from tfnmt.base.ids import IMPOSSIBLE
from tfnmt.inference.contract import ALWAYS_SHOWN_TOKENS, CROWDED, MOST_SHOWN_TOKENS, OK, TOO_LONG
from tfnmt.inference.records import Sentences
from tfnmt.memory.plan import Outcome
from tfnmt.text.pieces import total_before
from tfnmt.text.pipeline import Pipeline


class Layout(NamedTuple):
    """A row has 1 + ranks sides: its source, and then each of its translations."""

    row: tf.Tensor  # [sentences]
    offsets: tf.Tensor  # [sentences, sides], where each sentence's tokens start in its row
    lengths: tf.Tensor  # [rows, sides], 0 for a side that is not shown
    is_crowded: tf.Tensor  # [rows], true if a smaller batch would show it

    @classmethod
    def of(cls, sentences: Sentences, row: tf.Tensor, scores: tf.Tensor) -> Layout:
        """Given each sentence's `row`, and the rows' `scores` [rows, ranks]."""
        rows, ranks = tf.unstack(tf.shape(scores), 2)
        source_sizes = sentences.document.source.row_lengths()[:, None]
        target_sizes = tf.transpose(tf.reshape(sentences.found.target.row_lengths(), [ranks, -1]))
        sizes = tf.cast(tf.concat([source_sizes, target_sizes], axis=1), tf.int32)  # [sentences, sides]
        totals = tf.math.unsorted_segment_sum(sizes, row, rows)

        longest = tf.cast(tf.reduce_max(totals, axis=1), tf.float32)
        fits = longest <= tf.maximum(MOST_SHOWN_TOKENS * tf.math.rsqrt(tf.cast(rows, tf.float32)), ALWAYS_SHOWN_TOKENS)
        exists = tf.pad(scores > IMPOSSIBLE, [[0, 0], [1, 0]], constant_values=True)
        lengths = tf.where(fits[:, None] & exists, totals, 0)
        return cls(row, total_before(sizes, row), lengths, ~fits & (longest <= MOST_SHOWN_TOKENS))

    def widths(self) -> tuple[tf.Tensor, tf.Tensor]:
        """The most tokens of any source, and of any translation."""
        return tf.maximum(0, tf.reduce_max(self.lengths[:, 0])), tf.maximum(0, tf.reduce_max(self.lengths[:, 1:]))


def outputs_of(pipeline: Pipeline, outcome: Outcome, sentences: Sentences, row: tf.Tensor) -> dict[str, tf.Tensor]:
    """The outputs that `detailed` and `guided` share. `row` [sentences] is each sentence's row of `outcome`."""
    layout = Layout.of(sentences, row, outcome.scores)
    source_tokens, tokens = tokens_of(pipeline, sentences, layout)
    return outcome._asdict() | {
        "status": tf.where(outcome.scores[:, 0] <= IMPOSSIBLE, TOO_LONG, tf.where(layout.is_crowded, CROWDED, OK)),
        "source_tokens": source_tokens,
        "source_length": layout.lengths[:, 0],
        "tokens": tokens,
        "lengths": layout.lengths[:, 1:],
        "attention": attention_of(sentences, layout),
    }


def tokens_of(pipeline: Pipeline, sentences: Sentences, layout: Layout) -> tuple[tf.Tensor, tf.Tensor]:
    """The names of the sources' tokens [rows, source], and of the translations' [rows, ranks, target]."""
    rows, sides = tf.unstack(tf.shape(layout.lengths), 2)
    count = tf.size(layout.row)
    ids = tf.concat([sentences.document.source, sentences.found.target], axis=0)  # [sides * sentences, None]
    names = pipeline.token_names(sentences.document, ids, tf.tile(tf.range(count), [sides]))

    text, place = places_in(ids)
    side, sentence = text // tf.maximum(count, 1), text % tf.maximum(count, 1)
    offset = tf.gather_nd(layout.offsets, tf.stack([sentence, side], axis=1))
    at = tf.stack([tf.gather(layout.row, sentence), side, offset + place], axis=1)
    is_shown = tf.gather_nd(layout.lengths, at[:, :2]) > 0

    source_width, target_width = layout.widths()
    blank = tf.fill([rows, sides, tf.maximum(source_width, target_width)], "")
    tokens = tf.tensor_scatter_nd_update(blank, at[is_shown], names[is_shown])
    return tokens[:, 0, :source_width], tokens[:, 1:, :target_width]


def attention_of(sentences: Sentences, layout: Layout) -> tf.Tensor:
    """The best translations' attention, [rows, target, source]."""
    is_shown = tf.gather(layout.lengths[:, 0], layout.row) > 0
    shown = tf.cast(tf.where(is_shown)[:, 0], tf.int32)
    cells = tf.gather(sentences.found.attention, shown)
    number, cell = places_in(cells)
    sentence = tf.gather(shown, number)

    width = tf.gather(tf.cast(sentences.document.source.row_lengths(), tf.int32), sentence)
    left, top = tf.unstack(tf.gather(layout.offsets[:, :2], sentence), 2, axis=1)
    at = tf.stack([tf.gather(layout.row, sentence), top + cell // width, left + cell % width], axis=1)
    source_width, target_width = layout.widths()
    zeros = tf.zeros([tf.shape(layout.lengths)[0], target_width, source_width])
    return tf.tensor_scatter_nd_update(zeros, at, cells.values)


def places_in(ragged: tf.RaggedTensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The row and the column of each value."""
    rows = tf.cast(ragged.value_rowids(), tf.int32)
    return rows, tf.range(tf.size(rows)) - tf.cast(tf.gather(ragged.row_splits, rows), tf.int32)
