"""Which stretches of some rows a memory supplies, and which the model must translate.

queries = Queries.of(rows)
plan = Plan.of(queries, memory.look_up(queries.text, ...))
outcome = plan.join(what the model makes of plan.texts, guided by plan.matches)
"""

from typing import NamedTuple

import tensorflow as tf

from tfnmt.base.ids import IMPOSSIBLE
from tfnmt.base.writing_systems import UNSPACED_CHARACTERS
from tfnmt.memory.matches import Matches
from tfnmt.memory.similarity import KNOWN, NEAREST
from tfnmt.text.normalising import repair
from tfnmt.text.pieces import Pieces, contains, join
from tfnmt.text.sentence_pairs import cut_sentences

ADAPTED_CONFIDENCE = 0.93  # the mean chrF of adapted translations on validation pairs
ENDS_UNSPACED = rf"[{UNSPACED_CHARACTERS}。！？：；）」』][^\pL\pN]*$"


class Outcome(NamedTuple):
    """The translations of some texts, best first. A rank that does not exist has "" and IMPOSSIBLE."""

    translations: tf.Tensor  # [texts, ranks]
    scores: tf.Tensor  # [texts, ranks]
    confidence: tf.Tensor  # [texts]


class Queries(NamedTuple):
    """What to look up: each row, and then each of its pieces that is neither blank nor all of it."""

    text: tf.Tensor  # [queries]
    row: tf.Tensor  # [queries]
    pieces: Pieces  # the rows' sentences, and the gaps between them
    piece: tf.Tensor  # [queries - rows], each one's place among the pieces

    @classmethod
    def of(cls, rows: tf.Tensor) -> Queries:
        rows = repair(rows)
        pieces = cut_sentences(rows)
        bare = tf.strings.strip(pieces.text)
        is_part = (bare != "") & (bare != tf.gather(tf.strings.strip(rows), pieces.owner))
        piece = tf.cast(tf.where(is_part)[:, 0], tf.int32)
        text = tf.concat([rows, tf.gather(pieces.text, piece)], axis=0)
        return cls(text, tf.concat([tf.range(tf.size(rows)), tf.gather(pieces.owner, piece)], axis=0), pieces, piece)


class Segments(NamedTuple):
    """The stretches that make up the rows, in order. All are [segments]."""

    text: tf.Tensor  # finished, unless the model is to translate it
    row: tf.Tensor
    size: tf.Tensor  # of its source, in bytes; 0 for a gap
    confidence: tf.Tensor  # of a finished text


class Plan(NamedTuple):
    segments: Segments
    open: tf.Tensor  # [texts], the segments that the model must translate
    texts: tf.Tensor  # [texts]
    matches: Matches  # [texts, MATCHES]
    closest: Matches  # [rows], for a reviewer: the match of the row or of a sentence that accounts for most of it

    @classmethod
    def of(cls, queries: Queries, matches: Matches) -> Plan:
        """A row is cut into its sentences where the memory has more for them than for the whole. It has less for
        those of a paragraph that its translator divided differently."""
        pieces, count = queries.pieces, tf.size(queries.text)
        rows = count - tf.size(queries.piece)
        similarity, approved = matches.similarity[:, 0], matches.approved[:, 0]
        is_cut = (similarity_by_parts(queries, matches, rows) > similarity[:rows]) & (approved[:rows] == "")

        # Each segment is a query, or else blank, and then it stands one past the queries.
        query = tf.fill(tf.shape(pieces.text), count)
        query = tf.tensor_scatter_nd_update(query, queries.piece[:, None], tf.range(rows, count))
        row = tf.concat([tf.range(rows), pieces.owner], axis=0)
        kept = tf.where(tf.concat([~is_cut, tf.gather(is_cut, pieces.owner)], axis=0))[:, 0]
        kept = tf.gather(kept, tf.argsort(tf.gather(row, kept), stable=True))
        query = tf.gather(tf.concat([tf.range(rows), query], axis=0), kept)
        text = tf.gather(tf.concat([queries.text[:rows], pieces.text], axis=0), kept)

        supplied = tf.gather(tf.concat([approved, [""]], axis=0), query)
        is_known = tf.gather(tf.concat([similarity == KNOWN, [True]], axis=0), query)
        has_words = tf.gather(tf.concat([tf.fill([rows], True), pieces.matched], axis=0), kept)
        size = tf.where(has_words, tf.cast(tf.strings.length(text), tf.float32), 0.0)
        confidence = tf.where(is_known, 1.0, ADAPTED_CONFIDENCE)
        segments = Segments(tf.where(supplied == "", text, supplied), tf.gather(row, kept), size, confidence)
        places = tf.cast(tf.where((query < count) & (supplied == ""))[:, 0], tf.int32)
        guides = matches.of(tf.gather(query, places))
        return cls(segments, places, tf.gather(text, places), guides, closest_of(queries, matches, rows))

    @property
    def row(self) -> tf.Tensor:
        """[texts], the row that each is a part of."""
        return tf.gather(self.segments.row, self.open)

    def join(self, translated: Outcome) -> Outcome:
        """The outcome of the rows, given that of `texts`."""
        segments, rows, places = self.segments, tf.size(self.closest.similarity), self.open[:, None]
        ranks = tf.shape(translated.scores)[1]
        written = tf.where(translated.scores > IMPOSSIBLE / 2, translated.translations, translated.translations[:, :1])
        text = tf.tensor_scatter_nd_update(tf.repeat(segments.text[:, None], ranks, axis=1), places, written)

        # Sentences are joined with a space, or with nothing in Chinese and Japanese.
        sentence_row = tf.concat([[-1], tf.where(segments.size > 0, segments.row, -1), [-1]], axis=0)
        is_between = (sentence_row[:-2] == segments.row) & (sentence_row[2:] == segments.row)
        is_joint = is_between & tf.strings.regex_full_match(segments.text, r"\pZ*")
        joiner = tf.where(contains(tf.roll(text, 1, 0), ENDS_UNSPACED), "", " ")
        text = tf.where(is_joint[:, None], joiner, text)

        scores = summed_scores(translated.scores, self.row, rows)
        confidence = tf.tensor_scatter_nd_update(segments.confidence, places, translated.confidence)
        doubt = mean_by_size(1 - confidence, segments.size, segments.row, rows)
        return Outcome(tf.where(scores > IMPOSSIBLE, join(text, segments.row, rows), ""), scores, 1 - doubt)


def similarity_by_parts(queries: Queries, matches: Matches, rows: tf.Tensor) -> tf.Tensor:
    """For each row, the mean similarity of its sentences by their sizes, or 1 if the memory supplies any of them."""
    row, size = queries.row[rows:], tf.cast(tf.strings.length(queries.text[rows:]), tf.float32)
    mean = mean_by_size(matches.similarity[rows:, 0], size, row, rows)
    is_supplied = tf.cast(matches.approved[rows:, 0] != "", tf.float32)
    return tf.maximum(mean, tf.math.unsorted_segment_max(is_supplied, row, rows))


def mean_by_size(values: tf.Tensor, size: tf.Tensor, row: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """Each row's mean of its parts' `values` [parts], weighted by their sizes. It is 0 for a row with none."""
    return tf.math.divide_no_nan(
        tf.math.unsorted_segment_sum(values * size, row, rows), tf.math.unsorted_segment_sum(size, row, rows)
    )


def summed_scores(scores: tf.Tensor, row: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """The scores [rows, ranks] of rows, from those [parts, ranks] of their parts. A row's nth best joins its
    parts' nth bests, or their best where they have no nth, so it exists if any of those does."""
    exists = scores > IMPOSSIBLE / 2
    totals = tf.math.unsorted_segment_sum(tf.where(exists, scores, scores[:, :1]), row, rows)
    in_any = tf.math.unsorted_segment_max(tf.cast(exists, tf.int32), row, rows) > 0
    return tf.where(in_any | (tf.range(tf.shape(scores)[1]) == 0), totals, IMPOSSIBLE)


def closest_of(queries: Queries, matches: Matches, rows: tf.Tensor) -> Matches:
    """For each row, the best match of itself or of one of its sentences. A sentence's similarity counts only for
    its share of the row."""
    size = tf.cast(tf.strings.length(queries.text), tf.float32)
    is_row = tf.range(tf.size(size)) < rows
    best = Matches(*(field[:, 0] for field in matches))
    share = tf.minimum(tf.math.divide_no_nan(size, tf.gather(size, queries.row)), NEAREST)
    similarity = best.similarity * tf.where(is_row, 1.0, share)
    is_best = similarity == tf.gather(tf.math.unsorted_segment_max(similarity, queries.row, rows), queries.row)
    numbers = tf.where(is_best, tf.range(tf.size(size)), tf.size(size))
    return best._replace(similarity=similarity).of(tf.math.unsorted_segment_min(numbers, queries.row, rows))
