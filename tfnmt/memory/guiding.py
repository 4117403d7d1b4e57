"""Turns a text's close matches into guides for search: their translations' tokens, each with a weight.

A guide should hold search to the approved wording of what did not change, and say nothing about what did. Zhang et
al. 2018 tell the two apart with word alignments. Here the model does, by scoring the match's translation y twice:

    weight(y_t) = STRENGTH * similarity ** POWER * min(1, P(y_t | y_<t, new source) / P(y_t | y_<t, match's source))

A token that the edit made less likely loses its weight, whether a word was replaced, removed, or added before it.
"""

import tensorflow as tf

from tfnmt.base.graph_loops import in_batches
from tfnmt.base.ids import FIRST_VALUE, PAD, RESERVED, START
from tfnmt.memory.matches import Matches
from tfnmt.search.forced import forced_token_log_probs
from tfnmt.search.guides import Guides
from tfnmt.search.interface import Searchable
from tfnmt.text.pipeline import Document, Pipeline

STRENGTH, POWER = 4.0, 2.0
LEAST_GUIDING = 0.5  # similarity
SHARP = 1.0
MARGIN = 0.5
GAP = 1.0
MAP = 1.0
MOST_BYTES = 2_000  # of either side of a match that guides
MOST_SENTENCES = 8  # of a text that is guided; each is weighed against all of its matches
SCORED_TOKENS = 1_000  # at once


def guides_of(model: Searchable, pipeline: Pipeline, document: Document, matches: Matches) -> Guides:
    """A row of guides for each sentence of `document`, from the `matches` [rows, MATCHES] of its row."""
    counts = tf.math.unsorted_segment_sum(tf.ones_like(document.row), document.row, tf.shape(matches.source)[0])
    sizes = tf.maximum(tf.strings.length(matches.source), tf.strings.length(matches.target))
    is_used = (matches.similarity >= LEAST_GUIDING) & (sizes <= MOST_BYTES) & (counts[:, None] <= MOST_SENTENCES)
    is_used &= matches.similarity >= matches.similarity[:, :1] - GAP
    sentence, rank = tf.unstack(tf.cast(tf.where(tf.gather(is_used, document.row)), tf.int32), 2, axis=1)  # [guides]

    def weigh() -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        match = tf.stack([tf.gather(document.row, sentence), rank], axis=1)
        old, target = pipeline.encode_pairs(*(tf.gather_nd(side, match) for side in matches[:2]), drop_strays=True)
        new, similarity = tf.gather(document.source, sentence), tf.gather_nd(matches.similarity, match)

        def weigh_batch(numbers: tf.Tensor) -> tuple[tf.Tensor, ...]:
            sides = (tf.gather(side, numbers).to_tensor() for side in (old, new, target))
            tokens, shares = weighed(model, *sides)
            weights = STRENGTH * tf.gather(similarity, numbers)[:, None] ** POWER * shares
            tokens = tf.pad(tokens, [[0, 0], [1, 0]], constant_values=START)  # so that a guide's start counts as copied
            places = tf.where(tokens != PAD)
            owner = tf.gather(tf.gather(sentence, numbers), places[:, 0])
            return tf.gather_nd(tokens, places), tf.gather_nd(tf.pad(weights, [[0, 0], [1, 0]]), places), owner

        lengths = tf.cast(tf.reduce_max([side.row_lengths() for side in (old, new, target)], axis=0), tf.int32)
        with model.weights_read_once():
            _, found = in_batches(weigh_batch, lengths, SCORED_TOKENS, (tf.int32, tf.float32, tf.int32))
        order = tf.argsort(found[2], stable=True)
        return tuple(tf.gather(flat, order) for flat in found)

    tokens, weights, owner = tf.cond(tf.size(sentence) > 0, weigh, nothing)
    return by_sentence(tokens, weights, owner, document)


def no_guides(document: Document) -> Guides:
    return by_sentence(*nothing(), document)


def nothing() -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    return tf.zeros([0], tf.int32), tf.zeros([0]), tf.zeros([0], tf.int32)


def by_sentence(tokens: tf.Tensor, weights: tf.Tensor, sentence: tf.Tensor, document: Document) -> Guides:
    """From flat tensors, where `sentence` ascends."""
    splits = tf.searchsorted(sentence, tf.range(tf.size(document.row) + 1), out_type=tf.int64)
    return Guides(*(tf.RaggedTensor.from_row_splits(values, splits, validate=False) for values in (tokens, weights)))


def weighed(model: Searchable, old: tf.Tensor, new: tf.Tensor, target: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The translation `target` of `old` as a guide for `new`: its tokens, and how far each still holds, from 0 to 1.
    All are [guides, tokens]."""
    tokens = tf.where(MAP > 0, renumbered(old, new, target), target)
    width = tf.maximum(tf.shape(old)[1], tf.shape(new)[1])
    sources = tf.concat([tf.pad(side, [[0, 0], [0, width - tf.shape(side)[1]]]) for side in (old, new)], axis=0)
    before, after = tf.split(forced_token_log_probs(model, sources, tf.concat([target, tokens], axis=0)), 2)
    return tokens, tf.exp(SHARP * tf.minimum(after - before + MARGIN, 0.0))


def renumbered(old: tf.Tensor, new: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
    """`target` with the stand-ins of `new`. They are numbered in turn, so one more or fewer shifts all that follow.
    Each of `old` becomes the one of `new` that has most of the same neighbours, or else the nearest in number."""

    def is_value(ids: tf.Tensor) -> tf.Tensor:
        return (ids >= FIRST_VALUE) & (ids < RESERVED)

    values = tf.range(FIRST_VALUE, RESERVED)

    def neighbours(ids: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The two tokens on each side of each stand-in's first use [guides, values, 4], and whether it has one."""
        uses = ids[:, None] == values[:, None]
        places = tf.math.top_k(tf.cast(uses, tf.int32)).indices + tf.constant([0, 1, 3, 4])
        plain = tf.pad(tf.where(is_value(ids), FIRST_VALUE, ids), [[0, 0], [2, 2]])
        return tf.gather(plain, places, batch_dims=1), tf.reduce_any(uses, axis=2)

    (around_old, _), (around_new, in_new) = neighbours(old), neighbours(new)
    same = tf.cast(around_old[:, :, None] == around_new[:, None], tf.int32)  # [guides, old value, new value, 4]
    fit = tf.reduce_sum(same * [10, 20, 20, 10], axis=3) - tf.abs(values[:, None] - values)
    becomes = tf.math.top_k(tf.where(in_new[:, None], fit, -100)).indices[:, :, 0] + FIRST_VALUE
    number = tf.where(is_value(target), target - FIRST_VALUE, 0)
    return tf.where(is_value(target), tf.gather(becomes, number, batch_dims=1), target)
