"""An export's signatures. Under server batching one error would fail every caller, and each output needs one row
for each input row. So nothing here asserts, and everything is dense and batch first.

`serving_default` and `detailed` use the built-in memory, if there is one. `recall` and `guided` are their two
halves, for a client that has a memory or a glossary of its own to apply in between.
"""

from collections.abc import Callable
from functools import partial

import tensorflow as tf

from tfnmt.base.ids import IMPOSSIBLE
from tfnmt.config.search import MAX_ROW_BYTES
from tfnmt.inference.contract import plain_inputs
from tfnmt.inference.details import outputs_of
from tfnmt.inference.graph_translator import NUMBERS, TEXT, GraphTranslator
from tfnmt.inference.records import Translated
from tfnmt.memory.matches import Matches
from tfnmt.memory.plan import Outcome, Plan, Queries
from tfnmt.memory.similarity import NO_FORM
from tfnmt.text.normalising import repair

Tensors = dict[str, tf.Tensor]


def signatures(translator: GraphTranslator, languages: tuple[str | None, str | None]) -> dict[str, Callable]:
    """The functions of an export of `translator`, by name. Each is traced when it is first used."""
    names = ["serving_default", "detailed", "score", "guided"] + ["recall"] * (translator.memory is not None)
    methods = Signatures(translator, languages)
    return {name: traced(getattr(methods, name), name) for name in names}


def traced(method: Callable[..., Tensors], name: str) -> Callable:
    specs = [
        tf.TensorSpec([None, *example.shape[1:]], tf.as_dtype(example.dtype), key)
        for key, example in plain_inputs(name, []).items()
    ]
    return tf.function(method, input_signature=specs, autograph=False)


class Signatures:
    def __init__(self, translator: GraphTranslator, languages: tuple[str | None, str | None]) -> None:
        self.translator, self.languages, self.memory = translator, languages, translator.memory
        # Several signatures call these, and share one trace of each.
        self.plan = tf.function(self._plan, input_signature=[TEXT], autograph=False)
        self.look_up = tf.function(self._look_up, input_signature=[TEXT, TEXT, NUMBERS], autograph=False)
        self.outcome = tf.function(translator.outcome, autograph=False)
        self.details = tf.function(partial(outputs_of, translator.pipeline), autograph=False)

    def serving_default(self, text: tf.Tensor) -> Tensors:
        beam_size = tf.zeros_like(text, tf.int32)
        if self.memory is None:
            return {"translation": self.translator.translate(text, beam_size, False).translations[:, 0]}
        outcome, *_ = self.with_memory(text, beam_size, False)
        return {"translation": outcome.translations[:, 0]}

    def detailed(self, text: tf.Tensor, beam_size: tf.Tensor) -> Tensors:
        beam_size = like(text, beam_size)
        if self.memory is None:
            translated = self.translator.translate(text, beam_size, True)
            similarity, row = tf.zeros_like(text, tf.float32), translated.sentences.document.row
            outcome = self.outcome(translated, Matches.none(tf.size(text)))
        else:
            outcome, plan, translated = self.with_memory(text, beam_size, True)
            similarity, row = plan.closest.similarity, tf.gather(plan.row, translated.sentences.document.row)
        return self.details(outcome, translated.sentences, row) | {
            "similarity": similarity,
            "source_lang": tf.fill(tf.shape(text), self.languages[0] or ""),
            "target_lang": tf.fill(tf.shape(text), self.languages[1] or ""),
        }

    def score(self, source: tf.Tensor, target: tf.Tensor) -> Tensors:
        return {"log_prob": self.translator.score(source, like(source, target))}

    def recall(self, text: tf.Tensor, context: tf.Tensor, form: tf.Tensor) -> Tensors:
        return self.look_up(within_limit(text), like(text, context), like(text, form))._asdict()

    def guided(
        self,
        text: tf.Tensor,
        beam_size: tf.Tensor,
        in_detail: tf.Tensor,
        match_source: tf.Tensor,
        match_target: tf.Tensor,
        match_similarity: tf.Tensor,
    ) -> Tensors:
        source, target = (repair(like(text, side)) for side in (match_source, match_target))
        similarity = like(text, match_similarity)
        similarity = tf.where(similarity > 0, tf.minimum(similarity, 1.0), 0.0)  # NaN too becomes 0
        matches = Matches(source, target, similarity, target)
        translated = self.translator.guided(text, like(text, beam_size), tf.reduce_any(in_detail), matches)
        outcome = self.outcome(translated, matches)
        return self.details(outcome, translated.sentences, translated.sentences.document.row)

    def with_memory(self, text: tf.Tensor, beam_size: tf.Tensor, detailed: bool) -> tuple[Outcome, Plan, Translated]:
        """The rows' outcome, the plan that was followed, and what the model made of the plan's texts."""
        plan = self.plan(text)
        translated = self.translator.guided(plan.texts, tf.gather(beam_size, plan.row), detailed, plan.matches)
        outcome = plan.join(self.outcome(translated, plan.matches))
        fits = tf.strings.length(text) <= MAX_ROW_BYTES
        scores, confidence = (
            tf.where(fits[:, None], outcome.scores, IMPOSSIBLE),
            tf.where(fits, outcome.confidence, 0.0),
        )
        return Outcome(outcome.translations, scores, confidence), plan, translated

    def _look_up(self, texts: tf.Tensor, contexts: tf.Tensor, forms: tf.Tensor) -> Matches:
        assert self.memory is not None
        return self.memory.look_up(texts, contexts, forms)

    def _plan(self, text: tf.Tensor) -> Plan:
        queries = Queries.of(within_limit(text))
        contexts, forms = tf.zeros_like(queries.text), tf.fill(tf.shape(queries.text), NO_FORM)
        return Plan.of(queries, self.look_up(queries.text, contexts, forms))


def within_limit(text: tf.Tensor) -> tf.Tensor:
    return tf.where(tf.strings.length(text) > MAX_ROW_BYTES, "", text)


def like(text: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    """`values`, cut or padded to one row for each text. Without server batching, nothing else checks that."""
    blank = tf.zeros([tf.size(text), *values.shape[1:]], values.dtype)
    return tf.concat([values, blank], axis=0)[: tf.size(text)]
