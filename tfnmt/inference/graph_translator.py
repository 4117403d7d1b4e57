"""Raw text to finished text, all in the graph. Validation, `translate` and the export share it."""

from collections.abc import Sequence
from functools import partial

import tensorflow as tf

from tfnmt.base.graph_loops import in_batches
from tfnmt.base.ids import IMPOSSIBLE
from tfnmt.config.search import MAX_BEAM_SIZE, MAX_ROW_BYTES, SearchConfig
from tfnmt.inference.confidence import Calibration, confidence_of
from tfnmt.inference.details import outputs_of
from tfnmt.inference.records import Sentences, Translated
from tfnmt.inference.results import Detail, unpack
from tfnmt.memory.guiding import GuideTokens, guides_of
from tfnmt.memory.lookup import Memory
from tfnmt.memory.matches import Matches
from tfnmt.memory.plan import Outcome, summed_scores
from tfnmt.memory.similarity import MATCHES
from tfnmt.model.seq2seq import Seq2Seq
from tfnmt.search.ensemble import searchable
from tfnmt.search.forced import forced_log_probs, forced_token_log_probs
from tfnmt.search.guides import Guides
from tfnmt.search.sentences import SentenceSearch
from tfnmt.text.pipeline import Document, Pipeline
from tfnmt.text.vocabulary import Vocabulary

TEXT, NUMBERS, FLAG = tf.TensorSpec([None], tf.string), tf.TensorSpec([None], tf.int32), tf.TensorSpec([], tf.bool)
MATCHES_SPEC = Matches(
    *(tf.TensorSpec([None, MATCHES], dtype) for dtype in (tf.string, tf.string, tf.float32, tf.string))
)
MAX_SCORED_TOKENS = 4096


class GraphTranslator:
    """Models with their vocabulary and glossary. `memory` and `calibration` are only held here, for the
    signatures: no method looks in the memory, so validation never finds its own references."""

    def __init__(
        self,
        models: Sequence[Seq2Seq],
        vocabulary: Vocabulary,
        config: SearchConfig,
        glossary: dict[str, str] | None = None,
        memory: Memory | None = None,
        calibration: Calibration | None = None,
    ) -> None:
        self.models, self.vocabulary, self.config = models, vocabulary, config
        self.memory, self.calibration = memory, calibration
        self.model = searchable(models)
        self.pipeline = Pipeline(vocabulary, config, glossary)
        self.search = SentenceSearch(vocabulary, config)
        self.translate = tf.function(self._translate, input_signature=[TEXT, NUMBERS, FLAG], autograph=False)
        self.guided = tf.function(self._guided, input_signature=[TEXT, NUMBERS, FLAG, MATCHES_SPEC], autograph=False)
        # These have several callers, and an export holds one trace of each.
        self.encode_pairs = tf.function(self.pipeline.encode_pairs, input_signature=[TEXT, TEXT, FLAG], autograph=False)
        self.read = tf.function(self._read, autograph=False)
        self.search_and_write = tf.function(self._search_and_write, autograph=False)

    def resources(self) -> list[tf.Module]:
        """What an export must hold, besides the models' weights."""
        return [self.pipeline, self.search] + ([] if self.memory is None else [self.memory])

    def best(self, texts: Sequence[str]) -> list[str]:
        translated = self.translate(tf.constant(texts, tf.string), tf.zeros([len(texts)], tf.int32), False)
        return [text.decode() for text in translated.translations.numpy()[:, 0]]

    def under_length_penalties(self, texts: Sequence[str], penalties: Sequence[float]) -> list[list[str]]:
        """The translations under each length penalty. It only ranks finished hypotheses, so one search serves all."""
        document, found = self.translate(tf.constant(texts), tf.zeros([len(texts)], tf.int32), True).sentences
        sentences, ranks = found.scores.shape
        lengths = tf.reshape(tf.cast(found.target.row_lengths(), tf.float32), [ranks, sentences])
        powers = self.config.length_penalty - tf.constant(penalties, tf.float32)[:, None, None]
        winners = tf.argmax(tf.transpose(found.scores) * lengths**powers, 1, tf.int32)  # [penalties, sentences]
        target = tf.gather(found.target, tf.reshape(winners * sentences + tf.range(sentences), [-1]))
        written = self.pipeline.write(document, target, len(penalties))
        return [[text.decode() for text in texts] for texts in written.numpy().T]

    def details(self, texts: Sequence[str], beam_size: int = 0) -> list[Detail]:
        """The tokens and attention of a few texts."""
        translated = self.translate(tf.constant(texts, tf.string), tf.fill([len(texts)], beam_size), True)
        outcome = self.outcome(translated, Matches.none(len(texts)))
        outputs = outputs_of(self.pipeline, outcome, translated.sentences, translated.sentences.document.row)
        return unpack({name: tensor.numpy() for name, tensor in outputs.items()})

    def _translate(self, text: tf.Tensor, beam_size: tf.Tensor, detailed: tf.Tensor) -> Translated:
        """Translate `text` [rows]. A `beam_size` [rows] below 1 asks for the default. Unless the scalar `detailed`
        is true, there is one rank and no attention."""
        document, too_long = self.read(text)
        return self.search_and_write(document, too_long, beam_size, detailed, GuideTokens.none().by_sentence(document))

    def _guided(self, text: tf.Tensor, beam_size: tf.Tensor, detailed: tf.Tensor, matches: Matches) -> Translated:
        """As `translate`, drawn towards the translations of each row's `matches`."""
        document, too_long = self.read(text)
        score = partial(forced_token_log_probs, self.model, tables=self.search.tables)
        with self.model.weights_read_once():
            guides = guides_of(score, partial(self.encode_pairs, drop_strays=True), document, matches)
        return self.search_and_write(document, too_long, beam_size, detailed, guides)

    def _read(self, text: tf.Tensor) -> tuple[Document, tf.Tensor]:
        too_long = tf.strings.length(text) > MAX_ROW_BYTES
        return self.pipeline.read(tf.where(too_long, "", text)), too_long

    def _search_and_write(
        self, document: Document, too_long: tf.Tensor, beam_size: tf.Tensor, detailed: tf.Tensor, guides: Guides
    ) -> Translated:
        beam_size = tf.where(beam_size < 1, self.config.beam_size, tf.minimum(beam_size, MAX_BEAM_SIZE))
        ranks = tf.where(detailed, tf.maximum(1, tf.reduce_max(beam_size)), 1)
        beam_size = tf.gather(beam_size, document.row)
        found = self.search.search(self.model, document.source, beam_size, ranks, detailed, guides)

        scores = tf.where(too_long[:, None], IMPOSSIBLE, summed_scores(found.scores, document.row, tf.size(too_long)))
        translations = tf.where(scores > IMPOSSIBLE, self.pipeline.write(document, found.target, ranks), "")
        return Translated(translations, scores, too_long, Sentences(document, found))

    def outcome(self, translated: Translated, matches: Matches) -> Outcome:
        """Adds confidence. `matches` are those that guided the rows."""
        confidence = confidence_of(translated, matches, self.vocabulary.length_ratio, self.calibration)
        return Outcome(translated.translations, translated.scores, confidence)

    def score(self, source: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
        """log P(target | source) [batch] of whole pairs. One past the size limits gets IMPOSSIBLE."""
        fits = tf.maximum(tf.strings.length(source), tf.strings.length(target)) <= MAX_ROW_BYTES
        sides = self.encode_pairs(tf.where(fits, source, ""), tf.where(fits, target, ""), False)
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
