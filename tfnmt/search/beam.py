"""Batched beam search: `initialize`, `step` until no hypothesis is live, `finalize`. Greedy search is a beam of one.

A step lists the options of every live hypothesis, selects each sentence's likeliest, and extends the beam by them.
A hypothesis that has written END keeps its place, so the beam narrows as they end. Sentences share nothing.

A hypothesis that falls behind stops contending (the threshold pruning of Freitag and Al-Onaizan 2017). It is dropped,
unless alternatives are wanted. Then it goes on in a place that no contender needs, and cannot rank first. So the best
hypothesis is the same either way.
"""

from dataclasses import replace
from typing import Any

import tensorflow as tf

from tfnmt.base.graph_loops import loose_shapes, take
from tfnmt.base.ids import END, IMPOSSIBLE, PAD, START
from tfnmt.config.search import SearchConfig
from tfnmt.model.searching import LiveRows
from tfnmt.search.guides import BatchGuides
from tfnmt.search.interface import Searchable
from tfnmt.search.kinds import WORD
from tfnmt.search.penalties import final_scores
from tfnmt.search.records import Beams, Hypotheses, Options, RowState, Selection, Sentences, Task
from tfnmt.search.repeats import History

POSSIBLE = IMPOSSIBLE / 2  # all that can be is above this
NO_MARGIN = -POSSIBLE / 2
LOOKAHEAD = 3  # a contender must beat the best finished hypothesis if this many more tokens cost nothing
STAYING_SHARE = 0.75  # finished sentences leave the batch once no more than this share of it is unfinished


class BeamSearch:
    """The search of one batch, as one graph. `run` returns its hypotheses, best first."""

    def __init__(self, model: Searchable, task: Task, config: SearchConfig) -> None:
        if not model.attends:  # both guards read the attention
            config = replace(config, repeat_penalty=0.0, omission_penalty=0.0)
        self.task, self.config = task, config
        self.model_step, self.first_state, self.memory, self.mask = model.initialize(
            task.source, task.candidates.columns
        )
        # Under a strong length penalty, a hypothesis that trails can still win by being longer.
        self.margin = config.beam_margin * max(1, config.length_penalty**2 / 2) or NO_MARGIN
        self.batch, self.beam = tf.size(task.beam_sizes), tf.reduce_max(task.beam_sizes)
        self.attention_width = tf.where(task.keep_attention, tf.shape(self.mask)[1], 1)

        # One word more than the beam holds is tried, so that even greedy search can avoid a repeat.
        self.fixed = task.candidates.fixed_kinds.shape[0]
        self.words = tf.minimum(self.beam + 1, tf.shape(task.candidates.tokens)[1] - task.candidates.head)
        self.options = self.fixed + self.words
        self.option_kinds = tf.concat([task.candidates.fixed_kinds, tf.fill([self.words], WORD)], axis=0)
        self.only_pad = tf.one_hot(PAD, self.options, 0.0, IMPOSSIBLE)

    def run(self) -> Hypotheses:
        """The inner loop takes steps. Now and then, the outer one takes finished sentences out of the batch."""

        def unfinished(beams: Beams) -> tf.Tensor:
            return tf.reduce_any(beams.live, axis=1)

        def stretch(sentences: Sentences, written: tf.Tensor, beams: Beams, state: RowState, results: Any) -> tuple:
            few = STAYING_SHARE * tf.cast(tf.size(sentences.numbers), tf.float32)
            written, beams, state = tf.while_loop(
                lambda _, beams, __: tf.reduce_sum(tf.cast(unfinished(beams), tf.float32)) > few,
                lambda written, beams, state: (written + 1, *self.step(sentences, written, beams, state)),
                (written, beams, state),
                (written.shape, any_size(beams), state_shapes),
            )
            results = record(results, sentences.numbers, self.finalize(beams))
            sentences, beams = take((sentences, beams), tf.where(unfinished(beams))[:, 0])
            return sentences, written, beams, state, results

        sentences, beams, state = self.initialize()
        longest = tf.cast(tf.reduce_max(sentences.constraints.limit), tf.int32)
        results = padded(beams.hypotheses, longest)
        written = tf.constant(0.0)
        # The model's layers need to know their widths.
        sentence_shapes = any_size(sentences)._replace(memory=loose_shapes(sentences.memory))
        state_shapes = any_size(state)._replace(decoder=loose_shapes(state.decoder))
        *_, results = tf.while_loop(
            lambda sentences, *_: tf.size(sentences.numbers) > 0,
            stretch,
            (sentences, written, beams, state, results),
            (sentence_shapes, written.shape, any_size(beams), state_shapes, any_size(results)),
        )
        return results

    def initialize(self) -> tuple[Sentences, Beams, RowState]:
        """Each sentence starts with one hypothesis, which has written nothing."""
        task, shape = self.task, [self.batch, self.beam]
        padding = tf.cast(~self.mask, tf.float32)
        own_options = tf.sequence_mask(self.fixed + task.beam_sizes + 1, self.options)
        sentences = Sentences(
            numbers=tf.range(self.batch)[:, None],
            in_use=tf.sequence_mask(task.beam_sizes),
            own_options=tf.where(own_options, 0.0, IMPOSSIBLE)[:, None],
            candidates=task.candidates.tokens,
            constraints=task.constraints,
            guides=task.guides or BatchGuides.none(self.batch),
            multiplicity=task.repeat_guard.multiplicity if task.repeat_guard else padding,
            memory=self.memory,
        )
        live = tf.broadcast_to(tf.range(self.beam) == 0, shape)
        log_probs = tf.where(live, 0.0, IMPOSSIBLE)
        hypotheses = Hypotheses(
            tokens=tf.zeros([*shape, 0], tf.int32),
            scores=log_probs,
            log_probs=log_probs,
            model_log_probs=log_probs,
            coverage=tf.tile(padding[:, None], [1, self.beam, 1]),
            attention=tf.zeros([*shape, 0, self.attention_width]),
        )
        beams = Beams(
            hypotheses,
            last=tf.fill(shape, START),
            live=live,
            contending=live,
            pending=tf.tile(task.constraints.pending(), [1, self.beam, 1]),
            row=tf.broadcast_to(sentences.numbers, shape),
        )
        state = RowState(self.first_state, sentences.guides.nothing_copied(), History.empty(self.batch))
        return sentences, beams, state

    def step(self, sentences: Sentences, written: tf.Tensor, beams: Beams, state: RowState) -> tuple[Beams, RowState]:
        """Write one more token, after `written` of them."""
        options, state = self.list_options(sentences, written, beams, state)
        selection = self.select(sentences, beams, options.gains)
        return self.extend(sentences, written + 1, beams, options, selection), state

    def list_options(
        self, sentences: Sentences, written: tf.Tensor, beams: Beams, state: RowState
    ) -> tuple[Options, RowState]:
        """Run the model on the live hypotheses, and apply the guides, the repeat guard and the constraints."""
        rows = LiveRows.of(beams.live)
        last = rows.by_row(beams.last)
        decoder, copied, history = take(state, rows.by_row(beams.row))
        model_log_probs, decoder, attention = self.model_step(last, decoder, sentences.memory, rows)
        log_probs, copied = sentences.guides.apply(model_log_probs, copied, last, rows)
        word_gains, word_columns = self.task.candidates.best(log_probs, self.words)

        guard = self.task.repeat_guard
        if guard and self.config.repeat_penalty:
            history = guard.extend(history, last)
            words = rows.by_row(tf.gather(sentences.candidates, rows.by_sentence(word_columns), batch_dims=1))
            multiplicity = tf.gather(sentences.multiplicity, rows.sentence)
            excess = guard.excess(words, history, attention, rows.by_row(beams.hypotheses.coverage), multiplicity)
            word_gains -= self.config.repeat_penalty * excess

        gains = rows.by_sentence(tf.concat([log_probs[:, : self.fixed], word_gains], axis=1))
        ready = sentences.constraints.ready(beams.pending)
        allowed = tf.gather(sentences.constraints.allowed(beams.pending, ready, written), self.option_kinds, axis=2)
        gains = tf.where(allowed > 0, gains + sentences.own_options, IMPOSSIBLE)
        gains = tf.where(beams.live[:, :, None], gains, self.only_pad)  # what has ended can only stay as it is
        options = Options(gains, word_columns, model_log_probs, attention, ready, rows.row)
        return options, RowState(decoder, copied, history)

    def select(self, sentences: Sentences, beams: Beams, gains: tf.Tensor) -> Selection:
        """Each sentence's best options: those that contend, and then any others."""
        log_probs = beams.hypotheses.log_probs
        totals = log_probs[:, :, None] + gains  # [batch, beam, options]
        leaders = tf.where(beams.live & beams.contending, tf.reduce_max(totals, axis=2), POSSIBLE)
        cutoff = tf.reduce_max(leaders, axis=1, keepdims=True) - self.margin

        # What has ended counts as certain, so that it keeps its place.
        ended = ~beams.live & (log_probs > POSSIBLE)
        standing = tf.where(ended, 0.0, log_probs)[:, :, None] + gains
        contends = standing >= tf.where(beams.contending, cutoff, 1.0)[:, :, None]
        priority = tf.where(contends, 1 / (1 - standing), standing)  # in the same order, but positive if it contends

        flat = [-1, self.beam * self.options]
        priority, chosen = tf.math.top_k(tf.reshape(priority, flat), self.beam)
        return Selection(
            parent=chosen // self.options,
            option=chosen % self.options,
            log_probs=tf.gather(tf.reshape(totals, flat), chosen, batch_dims=1),
            contending=(priority > 0) & sentences.in_use,
        )

    def extend(
        self, sentences: Sentences, length: tf.Tensor, beams: Beams, options: Options, selection: Selection
    ) -> Beams:
        """The selected hypotheses, which are `length` tokens long unless they had ended."""
        parent, option, log_probs, contending = selection
        old, pending, ready, row = tf.nest.map_structure(
            lambda tensor: tf.gather(tensor, parent, batch_dims=1),
            (beams.hypotheses, beams.pending, options.ready, options.row),
        )
        word = tf.maximum(option - self.fixed, 0)
        word_column = tf.gather_nd(options.word_columns, tf.stack([row, word], axis=2))
        column = tf.where(option < self.fixed, option, word_column)
        token = tf.gather(sentences.candidates, column, batch_dims=1)

        grows = token != PAD
        growth = tf.cast(grows, tf.float32)
        model_log_prob = tf.gather_nd(options.model_log_probs, tf.stack([row, column], axis=2)) * growth
        attention = tf.gather(options.attention, row) * growth[:, :, None]
        coverage = old.coverage + attention
        scores = tf.where(grows, final_scores(log_probs, length, coverage, self.config), old.scores)

        goes_on = token > END
        if self.config.beam_margin:
            best_finished = tf.reduce_max(tf.where(contending & ~goes_on, scores, IMPOSSIBLE), axis=1, keepdims=True)
            at_best = log_probs / (length + LOOKAHEAD) ** self.config.length_penalty
            contending &= ~goes_on | (at_best > best_finished)
        exists = contending | (self.task.alternatives & sentences.in_use & (log_probs > POSSIBLE))

        hypotheses = Hypotheses(
            tokens=tf.concat([old.tokens, token[:, :, None]], axis=2),
            scores=scores,
            log_probs=tf.where(exists, log_probs, IMPOSSIBLE),
            model_log_probs=old.model_log_probs + model_log_prob,
            coverage=coverage,
            attention=tf.concat([old.attention, attention[:, :, None, : self.attention_width]], axis=2),
        )
        pending = sentences.constraints.after(pending, ready, tf.gather(self.option_kinds, option))
        return Beams(hypotheses, token, exists & goes_on, contending, pending, row)

    def finalize(self, beams: Beams) -> Hypotheses:
        """Sort by score. An alternative scores no more than the best contender, which is before it in the beam."""
        found = beams.hypotheses
        exists = found.log_probs > POSSIBLE
        best = tf.reduce_max(tf.where(beams.contending, found.scores, IMPOSSIBLE), axis=1, keepdims=True)
        scores = tf.where(exists, tf.minimum(found.scores, best), IMPOSSIBLE)
        found = found._replace(tokens=tf.where(exists[:, :, None], found.tokens, PAD), scores=scores)
        order = tf.math.top_k(scores, self.beam).indices
        return Hypotheses(*(tf.gather(tensor, order, batch_dims=1) for tensor in found))


def any_size(structure: Any) -> Any:
    """Loop invariants that fix only each tensor's rank."""
    return tf.nest.map_structure(lambda tensor: tf.TensorShape([None] * tensor.shape.rank), structure)


def padded(found: Hypotheses, length: tf.Tensor) -> Hypotheses:
    missing = length - tf.shape(found.tokens)[2]
    return found._replace(
        tokens=tf.pad(found.tokens, [[0, 0], [0, 0], [0, missing]], constant_values=PAD),
        attention=tf.pad(found.attention, [[0, 0], [0, 0], [0, missing], [0, 0]]),
    )


def record(results: Hypotheses, numbers: tf.Tensor, found: Hypotheses) -> Hypotheses:
    """Write the hypotheses of some sentences into the whole batch's."""
    found = padded(found, tf.shape(results.tokens)[2])
    return tf.nest.map_structure(lambda whole, part: tf.tensor_scatter_nd_update(whole, numbers, part), results, found)
