"""Batched beam search: `initialize`, `step` until no hypothesis is live, `finalize`. Greedy search is a beam of one.

Each step extends every live hypothesis by each of its options, and keeps a sentence's likeliest. One that has
written END keeps its place in the beam, so the beam narrows as they end. Nothing is shared between sentences.

A hypothesis that falls too far behind is no longer a contender. It is dropped, unless alternatives are wanted. Then
it goes on in a place that no contender needs, and cannot rank first. So the best is the same either way.
"""

from typing import Any, NamedTuple

import tensorflow as tf

from tfnmt.base.graph_loops import loose_shapes, take
from tfnmt.base.ids import END, IMPOSSIBLE, PAD, START
from tfnmt.config.search import SearchConfig
from tfnmt.model.searching import LiveRows
from tfnmt.search.candidates import Candidates
from tfnmt.search.constraints import Constraints
from tfnmt.search.guides import BatchGuides
from tfnmt.search.interface import Searchable
from tfnmt.search.kinds import WORD
from tfnmt.search.penalties import final_scores

POSSIBLE = IMPOSSIBLE / 2  # all that can be is above this
LOOKAHEAD = 3  # a contender must beat the best finished hypothesis if this many more tokens came for free
STAYING_SHARE = 0.6  # finished sentences leave the batch when no more than this share of it is left


class Hypotheses(NamedTuple):
    """Best first. Where fewer exist than the beam holds, the rest are all PAD and score IMPOSSIBLE."""

    tokens: tf.Tensor  # [batch, beam, length], ending in END
    scores: tf.Tensor  # [batch, beam], with the guides' gains and the penalties
    log_probs: tf.Tensor  # [batch, beam], with the guides' gains
    model_log_probs: tf.Tensor  # [batch, beam], the model's alone
    coverage: tf.Tensor  # [batch, beam, source], the attention that each position had in all; 1 at padding
    attention: tf.Tensor  # [batch, beam, length, source]; unless it is kept, only the first position


class Sentences(NamedTuple):
    """What is fixed for the sentences in the batch."""

    numbers: tf.Tensor  # [batch, 1], in the original batch
    in_use: tf.Tensor  # [batch, beam], true within the sentence's own beam size
    candidates: tf.Tensor  # [batch, columns], the token of each column
    constraints: Constraints
    guides: BatchGuides
    memory: Any  # the model's


class Beams(NamedTuple):
    """What changes at each step. The tensors are [batch, beam, ...]."""

    hypotheses: Hypotheses  # in no order
    last: tf.Tensor  # the last token
    live: tf.Tensor  # it exists, and has not ended
    contending: tf.Tensor
    pending: tf.Tensor  # [batch, beam, item], see `Constraints`
    row: tf.Tensor  # its row in `RowState`


class RowState(NamedTuple):
    """What was computed for the last step's live hypotheses. Their children read it through `Beams.row`."""

    decoder: Any
    copied: tf.Tensor  # [rows, places], see `BatchGuides`


class BeamSearch:
    """One search of one batch.

    Args:
        source: What the model encodes.
        beam_sizes: [batch].
        alternatives: Whether to finish the whole beam, and not only the best.
        keep_attention: Whether to return each step's attention.
    """

    def __init__(
        self,
        model: Searchable,
        source: tf.Tensor,
        candidates: Candidates,
        constraints: Constraints,
        beam_sizes: tf.Tensor,
        config: SearchConfig,
        guides: BatchGuides | None = None,
        alternatives: tf.Tensor | bool = False,
        keep_attention: tf.Tensor | bool = False,
    ) -> None:
        self.candidates, self.config, self.alternatives = candidates, config, alternatives
        self.model_step, self.first_state, memory, self.mask = model.initialize(source, candidates.columns)
        self.batch, self.beam = tf.size(beam_sizes), tf.reduce_max(beam_sizes)
        self.attention_width = tf.where(keep_attention, tf.shape(self.mask)[1], 1)
        self.sentences = Sentences(
            numbers=tf.range(self.batch)[:, None],
            in_use=tf.sequence_mask(beam_sizes),
            candidates=candidates.tokens,
            constraints=constraints,
            guides=guides or BatchGuides.none(self.batch),
            memory=memory,
        )

        # A hypothesis's options are the first columns, which hold END and the spans, and then its likeliest words.
        self.fixed = candidates.head_kinds.shape[0]
        self.words = tf.minimum(self.beam, tf.shape(candidates.tokens)[1] - candidates.head)
        self.option_kinds = tf.concat([candidates.head_kinds, tf.fill([self.words], WORD)], axis=0)
        self.options = tf.size(self.option_kinds)

    def run(self) -> Hypotheses:
        """The inner loop takes steps. The outer one takes finished sentences out of the batch now and then."""

        def unfinished(beams: Beams) -> tf.Tensor:
            return tf.reduce_any(beams.live, axis=1)

        def stretch(sentences: Sentences, written: tf.Tensor, beams: Beams, state: RowState, results: Any) -> tuple:
            few = STAYING_SHARE * tf.cast(tf.size(sentences.numbers), tf.float32)
            written, beams, state = tf.while_loop(
                lambda _, beams, __: tf.reduce_sum(tf.cast(unfinished(beams), tf.float32)) > few,
                lambda written, beams, state: (written + 1, *self.step(sentences, written, beams, state)),
                (written, beams, state),
                (written.shape, *shapes[2:4]),
            )
            results = record(results, sentences.numbers, self.finalize(beams))
            sentences, beams = take((sentences, beams), tf.where(unfinished(beams))[:, 0])
            return sentences, written, beams, state, results

        beams, state = self.initialize()
        longest = tf.cast(tf.reduce_max(self.sentences.constraints.limit), tf.int32)
        results = beams.hypotheses._replace(
            tokens=tf.fill([self.batch, self.beam, longest], PAD),
            attention=tf.zeros([self.batch, self.beam, longest, self.attention_width]),
        )
        first = (self.sentences, tf.constant(0.0), beams, state, results)
        shapes = tf.nest.map_structure(lambda tensor: tf.TensorShape([None] * tensor.shape.rank), first)
        shapes = (
            shapes[0]._replace(memory=loose_shapes(self.sentences.memory)),
            *shapes[1:3],
            shapes[3]._replace(decoder=loose_shapes(state.decoder)),
            shapes[4],
        )
        return tf.while_loop(lambda sentences, *_: tf.size(sentences.numbers) > 0, stretch, first, shapes)[-1]

    def initialize(self) -> tuple[Beams, RowState]:
        """Each sentence starts with one hypothesis, which has written nothing."""
        shape = [self.batch, self.beam]
        live = tf.broadcast_to(tf.range(self.beam) == 0, shape)
        log_probs = tf.where(live, 0.0, IMPOSSIBLE)
        hypotheses = Hypotheses(
            tokens=tf.zeros([*shape, 0], tf.int32),
            scores=log_probs,
            log_probs=log_probs,
            model_log_probs=log_probs,
            coverage=tf.tile(tf.cast(~self.mask, tf.float32)[:, None], [1, self.beam, 1]),
            attention=tf.zeros([*shape, 0, self.attention_width]),
        )
        pending = tf.tile(self.sentences.constraints.pending(), [1, self.beam, 1])
        row = tf.broadcast_to(self.sentences.numbers, shape)
        beams = Beams(hypotheses, tf.fill(shape, START), live, live, pending, row)
        return beams, RowState(self.first_state, tf.zeros_like(self.sentences.guides.weights))

    def step(self, sentences: Sentences, written: tf.Tensor, beams: Beams, state: RowState) -> tuple[Beams, RowState]:
        """Write one more token."""
        # 1. Run the model on the live hypotheses.
        rows = LiveRows.of(beams.live)
        last, state = rows.by_row(beams.last), take(state, rows.by_row(beams.row))
        model_log_probs, decoder, attention = self.model_step(last, state.decoder, sentences.memory, rows)
        log_probs, copied = sentences.guides.apply(model_log_probs, state.copied, last, rows)

        # 2. List each hypothesis's options, [batch, beam, options]. One that has ended has one, PAD, at no cost.
        word_log_probs, word_columns = self.candidates.best(log_probs, self.words)
        gains = rows.by_sentence(tf.concat([log_probs[:, : self.fixed], word_log_probs], axis=1))
        ready = sentences.constraints.ready(beams.pending)
        allowed = sentences.constraints.allowed(beams.pending, ready, written)
        gains = tf.where(tf.gather(allowed, self.option_kinds, axis=2) > 0, gains, IMPOSSIBLE)
        gains = tf.where(beams.live[:, :, None], gains, tf.one_hot(PAD, self.options, 0.0, IMPOSSIBLE))

        # 3. Keep each sentence's best.
        totals, parent, option, contending = self.select(beams, gains)
        old, pending, ready, row = tf.nest.map_structure(
            lambda tensor: tf.gather(tensor, parent, batch_dims=1), (beams.hypotheses, beams.pending, ready, rows.row)
        )
        word_column = tf.gather_nd(word_columns, tf.stack([row, tf.maximum(option - self.fixed, 0)], axis=2))
        column = tf.where(option < self.fixed, option, word_column)
        token = tf.gather(sentences.candidates, column, batch_dims=1)

        # 4. Extend them.
        extended = token != PAD
        growth = tf.cast(extended, tf.float32)
        attention = tf.gather(attention, row) * growth[:, :, None]
        coverage = old.coverage + attention
        scores = tf.where(extended, final_scores(totals, written + 1, coverage, self.config), old.scores)
        contending &= sentences.in_use & self.can_win(
            totals, scores, token > END, contending & sentences.in_use, written
        )
        exists = contending | (self.alternatives & sentences.in_use & (totals > POSSIBLE))
        hypotheses = Hypotheses(
            tokens=tf.concat([old.tokens, token[:, :, None]], axis=2),
            scores=scores,
            log_probs=tf.where(exists, totals, IMPOSSIBLE),
            model_log_probs=old.model_log_probs + growth * tf.gather_nd(model_log_probs, tf.stack([row, column], 2)),
            coverage=coverage,
            attention=tf.concat([old.attention, attention[:, :, None, : self.attention_width]], axis=2),
        )
        pending = sentences.constraints.after(pending, ready, tf.gather(self.option_kinds, option))
        return Beams(hypotheses, token, exists & (token > END), contending, pending, row), RowState(decoder, copied)

    def select(self, beams: Beams, gains: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor, tf.Tensor]:
        """The next beam's log-probabilities, parents and options, and which of them contend. All are [batch, beam]."""
        log_probs = beams.hypotheses.log_probs
        totals = log_probs[:, :, None] + gains
        leaders = tf.where(beams.live & beams.contending, tf.reduce_max(totals, axis=2), POSSIBLE)
        cutoff = tf.reduce_max(leaders, axis=1, keepdims=True) - (self.config.beam_margin or -POSSIBLE / 2)

        # What has ended counts as certain, so it keeps its place. Contenders map to (0, 1], above all others.
        standing = tf.where(beams.live | (log_probs < POSSIBLE), log_probs, 0.0)[:, :, None] + gains
        contends = standing >= tf.where(beams.contending, cutoff, 1.0)[:, :, None]
        priority = tf.where(contends, 1 / (1 - standing), standing)

        flat = [-1, self.beam * self.options]
        priority, chosen = tf.math.top_k(tf.reshape(priority, flat), self.beam)
        totals = tf.gather(tf.reshape(totals, flat), chosen, batch_dims=1)
        return totals, chosen // self.options, chosen % self.options, priority > 0

    def can_win(
        self, log_probs: tf.Tensor, scores: tf.Tensor, live: tf.Tensor, contending: tf.Tensor, written: tf.Tensor
    ) -> tf.Tensor:
        """False [batch, beam] for a live hypothesis that can hardly beat its sentence's best finished one."""
        if not self.config.beam_margin:
            return tf.constant(True)
        best_finished = tf.reduce_max(tf.where(contending & ~live, scores, IMPOSSIBLE), axis=1, keepdims=True)
        return ~live | (log_probs / (written + 1 + LOOKAHEAD) ** self.config.length_penalty > best_finished)

    def finalize(self, beams: Beams) -> Hypotheses:
        """Sort by score. No alternative scores above the best contender, which comes before it in the beam."""
        found = beams.hypotheses
        exists = found.log_probs > POSSIBLE
        best = tf.reduce_max(tf.where(beams.contending, found.scores, IMPOSSIBLE), axis=1, keepdims=True)
        scores = tf.where(exists, tf.minimum(found.scores, best), IMPOSSIBLE)
        found = found._replace(tokens=tf.where(exists[:, :, None], found.tokens, PAD), scores=scores)
        order = tf.math.top_k(scores, self.beam).indices
        return Hypotheses(*(tf.gather(tensor, order, batch_dims=1) for tensor in found))


def record(results: Hypotheses, numbers: tf.Tensor, found: Hypotheses) -> Hypotheses:
    """Write the hypotheses of some sentences into the whole batch's, padded to its length."""
    missing = tf.shape(results.tokens)[2] - tf.shape(found.tokens)[2]
    found = found._replace(
        tokens=tf.pad(found.tokens, [[0, 0], [0, 0], [0, missing]], constant_values=PAD),
        attention=tf.pad(found.attention, [[0, 0], [0, 0], [0, missing], [0, 0]]),
    )
    return Hypotheses(
        *(tf.tensor_scatter_nd_update(all_, numbers, some) for all_, some in zip(results, found, strict=True))
    )
