"""Turns a text's close matches into guides for search: their translations' tokens, each with a weight.

A guide should hold search to the approved wording of what did not change, and say nothing about what did. Zhang et
al. 2018 tell the two apart with word alignments. Here the model does, by scoring the match's translation y twice:

    ratio_t = P(y_t | y_<t, the new source) / P(y_t | y_<t, the match's source)
    weight_t = STRENGTH * similarity ** POWER * min(1, TOLERANCE * ratio_t)

A token that the edit made less likely loses its weight, whether a word was replaced, removed, or added before it.
The constants were chosen on validation pairs of interface strings (German) and of a manual (Chinese).
"""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from tfnmt.base.graph_loops import in_batches
from tfnmt.base.ids import FIRST_VALUE, PAD, RESERVED, START
from tfnmt.memory.matches import Matches
from tfnmt.memory.similarity import GUIDING
from tfnmt.search.guides import Guides
from tfnmt.text.pieces import when_any
from tfnmt.text.pipeline import Document

STRENGTH, POWER, TOLERANCE = 4.0, 1.5, 5.0
MOST_BEHIND = 0.1  # a match that is so much less similar than the best one does not guide

# Any caller may send matches, so the work that they cause is bounded.
MOST_BYTES = 2_000  # of either side of a match
MOST_SENTENCES = 8  # of a row, since each is weighed against all of the row's matches
MOST_LENGTH_RATIO = 6  # of either side of a match to its sentence, in tokens
SCORED_TOKENS = 1_000  # at once

TokenScorer = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]  # from source and target ids to each token's log-probability
PairEncoder = Callable[[tf.Tensor, tf.Tensor], tuple[tf.RaggedTensor, tf.RaggedTensor]]


class GuideTokens(NamedTuple):
    """All are [tokens], of all guides end to end."""

    token: tf.Tensor
    weight: tf.Tensor
    sentence: tf.Tensor

    @classmethod
    def none(cls) -> GuideTokens:
        return cls(tf.zeros([0], tf.int32), tf.zeros([0]), tf.zeros([0], tf.int32))

    def by_sentence(self, document: Document) -> Guides:
        """`sentence` must ascend."""
        splits = tf.searchsorted(self.sentence, tf.range(tf.size(document.row) + 1), out_type=tf.int64)
        tokens = tf.RaggedTensor.from_row_splits(self.token, splits, validate=False)
        return Guides(tokens, tokens.with_values(self.weight))


def guides_of(score: TokenScorer, encode_pairs: PairEncoder, document: Document, matches: Matches) -> Guides:
    """A row of guides for each sentence of `document`, from the `matches` [rows, MATCHES] of its row."""
    counts = tf.math.unsorted_segment_sum(tf.ones_like(document.row), document.row, tf.shape(matches.source)[0])
    sizes = tf.maximum(tf.strings.length(matches.source), tf.strings.length(matches.target))
    is_used = matches.similarity >= tf.maximum(GUIDING, matches.similarity[:, :1] - MOST_BEHIND)
    is_used &= (sizes <= MOST_BYTES) & (counts[:, None] <= MOST_SENTENCES)

    def weigh() -> GuideTokens:
        sentence, rank = tf.unstack(tf.cast(tf.where(tf.gather(is_used, document.row)), tf.int32), 2, axis=1)
        match = Matches(*(tf.gather_nd(x, tf.stack([tf.gather(document.row, sentence), rank], 1)) for x in matches))
        old, target = encode_pairs(match.source, match.target)  # [guides, None]
        new = tf.gather(document.source, sentence)
        lengths = tf.reduce_max([side.row_lengths() for side in (old, new, target)], axis=0)
        kept = tf.where(lengths <= MOST_LENGTH_RATIO * new.row_lengths())[:, 0]

        def weigh_batch(numbers: tf.Tensor) -> GuideTokens:
            guides = tf.gather(kept, numbers)
            tokens, shares = weighed(score, *(tf.gather(side, guides).to_tensor() for side in (old, new, target)))
            weights = STRENGTH * tf.gather(match.similarity, guides)[:, None] ** POWER * shares
            # With START in front, a guide's first token continues what every hypothesis has copied.
            tokens = tf.pad(tokens, [[0, 0], [1, 0]], constant_values=START)
            weights, places = tf.pad(weights, [[0, 0], [1, 0]]), tf.where(tokens != PAD)
            owner = tf.gather(tf.gather(sentence, guides), places[:, 0])
            return GuideTokens(tf.gather_nd(tokens, places), tf.gather_nd(weights, places), owner)

        lengths = tf.cast(tf.gather(lengths, kept), tf.int32)
        found = GuideTokens(*in_batches(weigh_batch, lengths, SCORED_TOKENS, (tf.int32, tf.float32, tf.int32))[1])
        order = tf.argsort(found.sentence, stable=True)
        return GuideTokens(*(tf.gather(field, order) for field in found))

    return when_any(is_used, weigh, GuideTokens.none()).by_sentence(document)


def weighed(score: TokenScorer, old: tf.Tensor, new: tf.Tensor, target: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The translation `target` of the source `old`, as a guide for the source `new`: its tokens, and how far each
    still holds, from 0 to 1. All are [guides, tokens]."""
    tokens, is_stray = renumbered(old, new, target)
    width = tf.maximum(tf.shape(old)[1], tf.shape(new)[1])
    sources = tf.concat([tf.pad(side, [[0, 0], [0, width - tf.shape(side)[1]]]) for side in (old, new)], axis=0)
    before, after = tf.split(score(sources, tf.concat([target, tokens], axis=0)), 2)
    return tokens, tf.where(is_stray, 0.0, tf.minimum(1.0, TOLERANCE * tf.exp(tf.minimum(after - before, 0.0))))


def renumbered(old: tf.Tensor, new: tf.Tensor, target: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """`target` with the stand-ins of `new`, and flags of those that stood for nothing in `old`.

    Stand-ins are numbered in turn, so one more or fewer shifts all that follow. Each of `old` becomes the one of
    `new` that has most of the same neighbours, or else the nearest in number.
    """
    values = tf.range(FIRST_VALUE, RESERVED)

    def is_value(ids: tf.Tensor) -> tf.Tensor:
        return (ids >= FIRST_VALUE) & (ids < RESERVED)

    def neighbours(ids: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The two tokens on each side of each stand-in's first use [guides, values, 4], and whether it has one."""
        uses = ids[:, None] == values[:, None]  # [guides, values, tokens]
        places = tf.math.top_k(tf.cast(uses, tf.int32)).indices + tf.constant([0, 1, 3, 4])
        unnumbered = tf.pad(tf.where(is_value(ids), FIRST_VALUE, ids), [[0, 0], [2, 2]])
        return tf.gather(unnumbered, places, batch_dims=1), tf.reduce_any(uses, axis=2)

    (around_old, in_old), (around_new, in_new) = neighbours(old), neighbours(new)
    same = tf.cast(around_old[:, :, None] == around_new[:, None], tf.int32)  # [guides, old value, new value, 4]
    fit = tf.reduce_sum(same * [10, 20, 20, 10], axis=3) - tf.abs(values[:, None] - values)
    becomes = tf.math.top_k(tf.where(in_new[:, None], fit, -100)).indices[:, :, 0] + FIRST_VALUE

    number = tf.where(is_value(target), target - FIRST_VALUE, 0)
    is_stray = is_value(target) & ~tf.gather(in_old, number, batch_dims=1)
    return tf.where(is_value(target) & ~is_stray, tf.gather(becomes, number, batch_dims=1), target), is_stray
