"""Raw text to finished text, all in the graph. Validation, `translate` and the export share it."""

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from tfnmt.config import MAX_BEAM_SIZE, MAX_ROW_BYTES, SearchConfig
from tfnmt.ids import FIRST_SPAN, IMPOSSIBLE, PAD, RESERVED
from tfnmt.loops import in_batches
from tfnmt.model.seq2seq import Seq2Seq
from tfnmt.search.beam import beam_search
from tfnmt.search.choices import Choices
from tfnmt.search.constraints import Constraints
from tfnmt.search.ensemble import Ensemble
from tfnmt.search.forced import forced_log_probs
from tfnmt.search.interface import Searchable
from tfnmt.text.cleaning import finish
from tfnmt.text.pieces import join
from tfnmt.text.pipeline import Pipeline
from tfnmt.text.spans import unmask
from tfnmt.text.subwords import FIRST_ORDINARY
from tfnmt.text.vocabulary import Vocabulary

TEXT, NUMBERS = tf.TensorSpec([None], tf.string), tf.TensorSpec([None], tf.int32)
SEARCH_TOKENS = 600  # source tokens searched at once
MAX_SCORED_TOKENS = 4096


class Translated(NamedTuple):
    """A row is cut into pieces: sentences, which are searched, and what lies between, which is copied."""

    translations: tf.Tensor  # [rows, ranks]
    scores: tf.Tensor  # [rows, ranks]
    too_long: tf.Tensor  # [rows]
    row: tf.Tensor  # [pieces]
    piece: tf.Tensor  # [sentences]
    masked: tf.Tensor  # [pieces]
    spans: tf.Tensor  # [spans]
    source: tf.RaggedTensor  # [sentences, None], ids
    target: tf.RaggedTensor  # [ranks * sentences, None], ids
    target_scores: tf.Tensor  # [sentences, ranks]
    attention: tf.RaggedTensor  # [sentences, None], the best hypothesis's [target, source], flattened


class GraphTranslator:
    def __init__(
        self,
        models: Sequence[Seq2Seq],
        vocabulary: Vocabulary,
        config: SearchConfig,
        glossary: dict[str, str] | None = None,
    ) -> None:
        self.models, self.vocabulary, self.config = models, vocabulary, config
        self.model: Searchable = models[0] if len(models) == 1 else Ensemble(models)
        self.pipeline = Pipeline(vocabulary, config, glossary)
        self.translate = tf.function(
            self._translate, input_signature=[TEXT, NUMBERS, tf.TensorSpec([], tf.bool)], autograph=False
        )

    def best(self, texts: Sequence[str]) -> list[str]:
        translated = self.translate(tf.constant(texts, tf.string), tf.zeros([len(texts)], tf.int32), False)
        return [text.decode() for text in translated.translations.numpy()[:, 0]]

    def _translate(self, text: tf.Tensor, beam_size: tf.Tensor, detailed: tf.Tensor) -> Translated:
        """A beam size below 1 asks for the default. Without `detailed`, there is one rank and no attention."""
        rows, too_long = tf.size(text), tf.strings.length(text) > MAX_ROW_BYTES
        pieces, masked = self.pipeline.sentences(tf.where(too_long, "", text))
        piece = tf.cast(tf.where(pieces.matched)[:, 0], tf.int32)
        row = tf.gather(pieces.owner, piece)
        ids = self.pipeline.encode_source(pieces.text)
        ordered = tf.tensor_scatter_nd_update(
            tf.zeros_like(ids.values, tf.bool), tf.where(is_span(ids.values)), masked.ordered
        )
        source = tf.gather(ids, piece)

        beam_size = tf.where(beam_size < 1, self.config.beam_size, tf.minimum(beam_size, MAX_BEAM_SIZE))
        ranks = tf.where(detailed, tf.maximum(1, tf.reduce_max(beam_size)), 1)
        ordered = tf.gather(ids.with_values(ordered), piece)
        target, scores, attention = self.search(source, ordered, tf.gather(beam_size, row), ranks, detailed)

        translations = join(self.write(target, ranks, piece, pieces.text, masked.spans), pieces.owner, rows)

        # A row's nth best joins its sentences' nth bests, so it exists if any of those does.
        exists = tf.math.unsorted_segment_max(tf.cast(scores > IMPOSSIBLE, tf.int32), row, rows) > 0
        exists |= (tf.range(ranks) == 0) & ~too_long[:, None]
        totals = tf.math.unsorted_segment_sum(tf.where(scores > IMPOSSIBLE, scores, scores[:, :1]), row, rows)
        translations, totals = tf.where(exists, translations, ""), tf.where(exists, totals, IMPOSSIBLE)
        return Translated(
            translations,
            totals,
            too_long,
            pieces.owner,
            piece,
            pieces.text,
            masked.spans,
            source,
            target,
            scores,
            attention,
        )

    def write(
        self, target: tf.RaggedTensor, ranks: tf.Tensor, piece: tf.Tensor, masked: tf.Tensor, spans: tf.Tensor
    ) -> tf.Tensor:
        """Finished text [pieces, ranks], from what Translated holds under these names."""
        # Where search wrote nothing but spaces, the source stands, so that text never comes back blank.
        written = tf.reshape(finish(self.pipeline.subwords.decode(target)), [ranks, -1])
        written = tf.where(written == "", tf.gather(masked, piece), written)
        every = tf.tensor_scatter_nd_update(tf.repeat(masked[:, None], ranks, 1), piece[:, None], tf.transpose(written))
        hypothesis = tf.range(tf.size(every))
        filled = unmask(tf.reshape(every, [-1]), hypothesis, hypothesis // ranks, masked, spans)
        return tf.reshape(filled, tf.shape(every))

    def search(
        self,
        source: tf.RaggedTensor,
        ordered: tf.RaggedTensor,
        beam_size: tf.Tensor,
        ranks: tf.Tensor,
        detailed: tf.Tensor,
    ) -> tuple[tf.RaggedTensor, tf.Tensor, tf.RaggedTensor]:
        """`target` and `attention` as in Translated, and scores [sentences, ranks]."""
        lengths = tf.cast(source.row_lengths(), tf.int32)
        limits = tf.cast(2 * max(1, self.vocabulary.length_ratio) * tf.cast(lengths, tf.float32), tf.int32) + 10
        span_ids, span_order = (
            tf.ragged.boolean_mask(x, source.with_values(is_span(source.values))) for x in (source, ordered)
        )

        def search_batch(numbers: tf.Tensor) -> tuple[tf.Tensor, ...]:
            ids, spans, order = (tf.gather(x, numbers).to_tensor() for x in (source, span_ids, span_order))
            constraints = Constraints.of(tf.gather(limits, numbers), spans, order)
            sizes = tf.gather(beam_size, numbers)
            choices = Choices.of(self.pipeline.allowed_targets(ids), FIRST_ORDINARY)
            found = beam_search(self.model, ids, choices, constraints, sizes, self.config, detailed)
            # A sentence that lacks a rank repeats its best there.
            missing = tf.maximum(0, ranks - tf.shape(found.scores)[1])
            scores = tf.pad(found.scores, [[0, 0], [0, missing]], constant_values=IMPOSSIBLE)[:, :ranks]
            tokens = tf.gather(found.tokens, tf.where(scores > IMPOSSIBLE, tf.range(ranks), 0), batch_dims=1)
            real = tokens != PAD
            cells = real[:, 0, :, None] & (ids != PAD)[:, None, : tf.shape(found.attention)[3]] & detailed
            return (
                tokens[real],
                count_true(real, 2),
                scores,
                found.attention[:, 0][cells],
                count_true(cells, [1, 2]),
            )

        dtypes = (tf.int32, tf.int64, tf.float32, tf.float32, tf.int64)
        with self.model.weights_read_once():
            order, found = in_batches(search_batch, lengths, SEARCH_TOKENS, dtypes)
        tokens, token_counts, scores, cells, cell_counts = found
        back = tf.math.invert_permutation(order)
        by_rank = tf.reshape(back * ranks + tf.range(ranks)[:, None], [-1])
        return (
            tf.gather(tf.RaggedTensor.from_row_lengths(tokens, token_counts, validate=False), by_rank),
            tf.gather(tf.reshape(scores, [-1, ranks]), back),
            tf.gather(tf.RaggedTensor.from_row_lengths(cells, cell_counts, validate=False), back),
        )

    def score(self, source: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
        """log P(target | source) [batch] of whole pairs. One past the size limits gets IMPOSSIBLE."""
        fits = tf.maximum(tf.strings.length(source), tf.strings.length(target)) <= MAX_ROW_BYTES
        sides = self.pipeline.encode_pairs(tf.where(fits, source, ""), tf.where(fits, target, ""))
        lengths = tf.cast(tf.maximum(*(side.row_lengths() for side in sides)), tf.int32)
        scored = tf.where(fits & (lengths <= MAX_SCORED_TOKENS))

        def score_batch(numbers: tf.Tensor) -> tuple[tf.Tensor]:
            rows = tf.gather(scored[:, 0], numbers)
            return (forced_log_probs(self.model, *(tf.gather(side, rows).to_tensor() for side in sides)),)

        with self.model.weights_read_once():
            order, (log_probs,) = in_batches(
                score_batch, tf.gather_nd(lengths, scored), MAX_SCORED_TOKENS, (tf.float32,)
            )
        return tf.tensor_scatter_nd_update(tf.fill(tf.shape(source), IMPOSSIBLE), tf.gather(scored, order), log_probs)


def is_span(ids: tf.Tensor) -> tf.Tensor:
    return (ids >= FIRST_SPAN) & (ids < RESERVED)


def count_true(flags: tf.Tensor, axis: int | list[int]) -> tf.Tensor:
    return tf.reduce_sum(tf.cast(flags, tf.int64), axis)
