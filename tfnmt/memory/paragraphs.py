"""Pairs the sentences of approved paragraphs, so that each is known by itself."""

import math

import tensorflow as tf

from tfnmt.memory.keys import trimmed
from tfnmt.text.pieces import contains, find, is_among, keyed
from tfnmt.text.sentence_pairs import cut_sentences
from tfnmt.text.spans import KIND, mask

MOST_SKEW = 2.0  # between the shares of their paragraphs that a sentence and its translation take


def sentence_pairs(sources: tf.Tensor, targets: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The sentences of the pairs whose sides plainly correspond, their translations, and each one's pair."""
    ours, theirs = sentences_of(sources), sentences_of(targets)
    even = tf.cast(tf.where(ours.row_lengths() == theirs.row_lengths())[:, 0], tf.int32)
    ours, theirs = tf.gather(ours, even), tf.gather(theirs, even)
    pair = tf.gather(even, ours.value_rowids())  # [sentences]

    is_skewed = tf.abs(tf.math.log(shares_of(ours) / shares_of(theirs))) > math.log(MOST_SKEW)
    is_wrapped_line = contains(ours.values, r"^\p{Ll}") & (tf.range(tf.size(pair)) > tf.searchsorted(pair, pair))
    faults = tf.cast(is_skewed | is_wrapped_line, tf.int32) + moved_spans(ours.values, theirs.values, pair)
    kept = tf.gather(tf.math.unsorted_segment_sum(faults, pair, tf.size(sources)), pair) == 0
    return trimmed(ours.values[kept]), theirs.values[kept], pair[kept]


def sentences_of(texts: tf.Tensor) -> tf.RaggedTensor:
    pieces = cut_sentences(texts)
    text, owner = pieces.text[pieces.matched], pieces.owner[pieces.matched]
    return tf.RaggedTensor.from_value_rowids(text, owner, tf.size(texts), validate=False)


def shares_of(sentences: tf.RaggedTensor) -> tf.Tensor:
    """The share of its paragraph's length that each sentence takes, flat."""
    sizes = tf.cast(tf.strings.length(sentences), tf.float32) + 20  # short sentences vary most
    return (sizes / tf.reduce_sum(sizes, axis=1, keepdims=True)).values


def moved_spans(sentences: tf.Tensor, translations: tf.Tensor, pair: tf.Tensor) -> tf.Tensor:
    """How many of each sentence's spans stand not in its translation, but in another of the same pair."""
    ours, theirs = mask(sentences), mask(translations)
    our_owner, their_owner = find(ours.text, KIND).owner, find(theirs.text, KIND).owner
    in_sentence = is_among(keyed(our_owner, ours.spans), keyed(their_owner, theirs.spans))
    in_pair = is_among(keyed(tf.gather(pair, our_owner), ours.spans), keyed(tf.gather(pair, their_owner), theirs.spans))
    return tf.math.unsorted_segment_sum(tf.cast(in_pair & ~in_sentence, tf.int32), our_owner, tf.size(pair))
