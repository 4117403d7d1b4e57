"""Batched beam search, as one graph loop. Greedy search is a beam of one.

A hypothesis that ends keeps its place in the beam, frozen, and a sentence is done when all of its
hypotheses have ended. It then leaves the batch. Nothing is shared between sentences.
"""

from typing import Any, NamedTuple

import tensorflow as tf

from tfnmt.base.graph_loops import loose_shapes
from tfnmt.base.ids import END, IMPOSSIBLE, PAD, START
from tfnmt.config.search import SearchConfig
from tfnmt.search.choices import Choices
from tfnmt.search.constraints import Constraints
from tfnmt.search.interface import Searchable, Step
from tfnmt.search.penalties import final_scores


class Hypotheses(NamedTuple):
    """Best first. Where fewer exist than the beam holds, the rest are all PAD and score IMPOSSIBLE."""

    tokens: tf.Tensor  # [batch, beam, length], ending in END
    log_probs: tf.Tensor  # [batch, beam]
    scores: tf.Tensor  # [batch, beam], with penalties
    attention: tf.Tensor  # [batch, beam, length, source]; unless it is kept, only the first position


class Sentences(NamedTuple):
    """What is fixed for the sentences still being searched."""

    places: tf.Tensor  # [batch, 1], in the original batch
    in_use: tf.Tensor  # [batch, beam], true within the sentence's own beam size
    real: tf.Tensor  # [batch, source], false at padding
    constraints: Constraints
    memory: Any


class Beams(NamedTuple):
    """All are [batch, beam, ...]. The beam is one wide at the first step."""

    tokens: tf.Tensor  # [batch, beam, written + 1], from START
    log_probs: tf.Tensor
    ended: tf.Tensor
    pending: tf.Tensor  # spans still to come
    attention: tf.Tensor  # [batch, beam, written, source]


def take(structure: Any, rows: tf.Tensor) -> Any:
    return tf.nest.map_structure(lambda tensor: tf.gather(tensor, rows), structure)


def extend(
    step: Step, choices: Choices, sentences: Sentences, beams: Beams, state: Any
) -> tuple[Beams, Any, tf.Tensor]:
    """One step: the new beams, the model's state, and each hypothesis's row [batch, beam] in that state."""
    batch, width, length = tf.unstack(tf.shape(beams.tokens))
    size = tf.shape(sentences.in_use)[1]
    log_probs, state, attention = step(tf.reshape(beams.tokens[:, :, -1], [-1]), state, sentences.memory)
    gains, columns = sentences.constraints.candidates(log_probs, beams.pending, length - 1, size)

    # An ended hypothesis has one candidate, itself, and that is always kept.
    count, ended = tf.shape(gains)[2], beams.ended[:, :, None]
    itself = tf.one_hot(0, count, 0.0, IMPOSSIBLE)
    totals = beams.log_probs[:, :, None] + tf.where(ended, itself, gains)
    priority = tf.where(ended & (totals > IMPOSSIBLE), 1.0, totals)
    slots = tf.math.top_k(tf.reshape(priority, [batch, -1]), tf.minimum(size, width * count)).indices
    in_use = sentences.in_use[:, : tf.shape(slots)[1]]
    chosen = slots + (width * count) * tf.range(batch)[:, None]
    parents = chosen // count

    def inherit(tensor: tf.Tensor) -> tf.Tensor:
        return tf.gather(tf.reshape(tensor, [batch * width, *tf.unstack(tf.shape(tensor))[2:]]), parents)

    totals = tf.where(in_use, tf.gather(tf.reshape(totals, [-1]), chosen), IMPOSSIBLE)
    frozen = tf.gather(tf.reshape(beams.ended, [-1]), parents) | (totals <= IMPOSSIBLE)
    tokens = tf.where(frozen, PAD, tf.gather(choices.tokens, tf.gather(tf.reshape(columns, [-1]), chosen)))
    looked = tf.where(frozen[:, :, None], 0.0, tf.gather(attention[:, : tf.shape(beams.attention)[3]], parents))
    attention = tf.concat([inherit(beams.attention), looked[:, :, None]], axis=2)
    history = tf.concat([inherit(beams.tokens), tokens[:, :, None]], axis=2)
    pending = sentences.constraints.after(inherit(beams.pending), tokens)
    return Beams(history, totals, frozen | (tokens == END), pending, attention), state, parents


def record(results: Hypotheses, places: tf.Tensor, real: tf.Tensor, beams: Beams, config: SearchConfig) -> Hypotheses:
    """Write finished sentences into their places."""
    exists = beams.log_probs > IMPOSSIBLE
    tokens = tf.where(exists[:, :, None], beams.tokens[:, :, 1:], PAD)
    lengths = tf.reduce_sum(tf.cast(tokens != PAD, tf.int32), axis=2)
    scores = tf.where(exists, final_scores(beams.log_probs, lengths, beams.attention, real, config), IMPOSSIBLE)

    def write(whole: tf.Tensor, part: tf.Tensor, filler: float) -> tf.Tensor:
        missing = tf.concat([[0], tf.shape(whole)[1:] - tf.shape(part)[1:]], axis=0)
        padded = tf.pad(part, missing[:, None] * [0, 1], constant_values=filler)
        return tf.tensor_scatter_nd_update(whole, places, padded)

    found = (tokens, tf.maximum(beams.log_probs, IMPOSSIBLE), scores, beams.attention)
    return Hypotheses(*map(write, results, found, (PAD, IMPOSSIBLE, IMPOSSIBLE, 0.0)))


def beam_search(
    model: Searchable,
    source: tf.Tensor,  # [batch, source]
    choices: Choices,
    constraints: Constraints,
    beam_sizes: tf.Tensor,  # [batch]
    config: SearchConfig,
    keep_attention: tf.Tensor | bool = False,
) -> Hypotheses:
    def advance(sentences: Sentences, beams: Beams, state: Any, results: Hypotheses) -> tuple:
        beams, state, parents = extend(step, choices, sentences, beams, state)
        done = tf.reduce_all(beams.ended, axis=1)

        def retire() -> tuple:
            leaving, staying = tf.where(done)[:, 0], tf.where(~done)[:, 0]
            places, real, finished = take((sentences.places, sentences.real, beams), leaving)
            recorded = record(results, places, real, finished, config)
            return *take((sentences, beams, parents), staying), recorded

        kept = tf.cond(tf.reduce_any(done), retire, lambda: (sentences, beams, parents, results))
        return kept[0], kept[1], take(state, tf.reshape(kept[2], [-1])), kept[3]

    batch, size = tf.shape(source)[0], tf.reduce_max(beam_sizes)
    one = tf.zeros([batch, 1])
    seen = tf.where(tf.logical_or(keep_attention, config.coverage_penalty > 0), tf.shape(source)[1], 1)
    beams = Beams(tf.fill([batch, 1, 1], START), one, one > 0, constraints.pending(), tf.zeros([batch, 1, 0, seen]))
    unscored = tf.fill([batch, size], IMPOSSIBLE)
    longest = [batch, size, tf.reduce_max(constraints.limit)]
    results = Hypotheses(tf.fill(longest, PAD), unscored, unscored, tf.zeros([*longest, seen]))
    step, state, memory = model.begin(source, choices)
    sentences = Sentences(tf.range(batch)[:, None], tf.sequence_mask(beam_sizes), source != PAD, constraints, memory)
    first = (sentences, beams, state, results)
    shapes = loose_shapes(first)
    any_size = tf.nest.map_structure(lambda tensor: tf.TensorShape([None] * tensor.shape.rank), first)
    shapes = (any_size[0]._replace(memory=shapes[0].memory), any_size[1], shapes[2], any_size[3])
    *_, results = tf.while_loop(lambda live, *_: tf.size(live.places) > 0, advance, first, shapes)

    order = tf.argsort(results.scores, direction="DESCENDING", stable=True)
    return Hypotheses(*(tf.gather(tensor, order, batch_dims=1) for tensor in results))
