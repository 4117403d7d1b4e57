"""Raw text to finished text, all in the graph. Validation, `translate` and the export share it."""

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from tfnmt.base.graph_loops import in_batches
from tfnmt.base.ids import IMPOSSIBLE
from tfnmt.config.search import MAX_BEAM_SIZE, MAX_ROW_BYTES, SearchConfig
from tfnmt.model.seq2seq import Seq2Seq
from tfnmt.search.ensemble import Ensemble
from tfnmt.search.forced import forced_log_probs
from tfnmt.search.interface import Searchable
from tfnmt.search.sentences import SentenceSearch
from tfnmt.text.pipeline import Document, Pipeline
from tfnmt.text.vocabulary import Vocabulary

TEXT, NUMBERS = tf.TensorSpec([None], tf.string), tf.TensorSpec([None], tf.int32)
MAX_SCORED_TOKENS = 4096


class Translated(NamedTuple):
    translations: tf.Tensor  # [rows, ranks]
    scores: tf.Tensor  # [rows, ranks]
    too_long: tf.Tensor  # [rows]
    document: Document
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
        self.search = SentenceSearch(vocabulary, config)
        self.translate = tf.function(
            self._translate, input_signature=[TEXT, NUMBERS, tf.TensorSpec([], tf.bool)], autograph=False
        )

    def resources(self) -> list[tf.Module]:
        """What an export must hold, besides the models' weights."""
        return [self.pipeline, self.search]

    def best(self, texts: Sequence[str]) -> list[str]:
        translated = self.translate(tf.constant(texts, tf.string), tf.zeros([len(texts)], tf.int32), False)
        return [text.decode() for text in translated.translations.numpy()[:, 0]]

    def _translate(self, text: tf.Tensor, beam_size: tf.Tensor, detailed: tf.Tensor) -> Translated:
        """A beam size below 1 asks for the default. Without `detailed`, there is one rank and no attention."""
        rows, too_long = tf.size(text), tf.strings.length(text) > MAX_ROW_BYTES
        document = self.pipeline.read(tf.where(too_long, "", text))
        source, row = document.source, document.row

        beam_size = tf.where(beam_size < 1, self.config.beam_size, tf.minimum(beam_size, MAX_BEAM_SIZE))
        ranks = tf.where(detailed, tf.maximum(1, tf.reduce_max(beam_size)), 1)
        target, scores, attention = self.search(self.model, source, tf.gather(beam_size, row), ranks, detailed)
        translations = self.pipeline.write(document, target, ranks)

        # A row's nth best joins its sentences' nth bests, so it exists if any of those does.
        exists = tf.math.unsorted_segment_max(tf.cast(scores > IMPOSSIBLE, tf.int32), row, rows) > 0
        exists |= (tf.range(ranks) == 0) & ~too_long[:, None]
        totals = tf.math.unsorted_segment_sum(tf.where(scores > IMPOSSIBLE, scores, scores[:, :1]), row, rows)
        translations, totals = tf.where(exists, translations, ""), tf.where(exists, totals, IMPOSSIBLE)
        return Translated(translations, totals, too_long, document, target, scores, attention)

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
