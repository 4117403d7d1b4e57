"""Two ways to find entries, each in a time that hardly grows with their number: by a key, and by shared words.

They are built with NumPy, and searched in the graph. Their arrays are variables, so that an export stores them
once. Each variable is either read whole or gathered from, never both: that would copy it at every read.
"""

from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from tfnmt.memory.keys import terms_of
from tfnmt.text.pieces import when_any

NONE = -1  # in place of an entry's number
POSTINGS = 48  # the most entries listed under a term
TERMS = 16  # of a text's terms, only so many of the rarest are looked up
CANDIDATES = 12  # the entries whose edit distance is measured
MOST_BUCKETS = 2**23
CHUNK = 10_000  # entries indexed at once


def stored(array: np.ndarray) -> tf.Variable:
    return tf.Variable(array, trainable=False)


class KeyTable(tf.Module):
    """Binary search among sorted keys."""

    def __init__(self, keys: np.ndarray, entries: np.ndarray) -> None:
        """From distinct, ascending int64 `keys`, and the entry for each."""
        super().__init__()
        self.keys = stored(np.append(keys, np.iinfo(np.int64).max))  # so that a search never runs off the end
        self.entries = stored(np.append(entries, NONE).astype(np.int32))

    def __call__(self, keys: tf.Tensor) -> tf.Tensor:
        """The entry for each of `keys` [n], or NONE."""
        known = self.keys.value()
        places = tf.searchsorted(known, keys)
        return tf.where(tf.gather(known, places) == keys, tf.gather(self.entries, places), NONE)


class Lists(tf.Module):
    """Many lists of numbers, end to end."""

    def __init__(self, values: tf.Variable, sizes: np.ndarray) -> None:
        super().__init__()
        self.values, self.splits = values, stored(np.cumsum(np.append(np.int32(0), sizes), dtype=np.int32))

    def sizes(self, lists: tf.Tensor) -> tf.Tensor:
        return tf.gather(self.splits, lists + 1) - tf.gather(self.splits, lists)

    def __call__(self, lists: tf.Tensor) -> tf.RaggedTensor:
        """The lists with these numbers [n], as [n, None]."""
        starts, ends = tf.gather(self.splits, lists), tf.gather(self.splits, lists + 1)
        places = tf.ragged.range(starts, ends, row_splits_dtype=tf.int32)
        return places.with_values(tf.gather(self.values, places.values))


class WordIndex(tf.Module):
    """An inverted index proposes a few candidates, and word edit distance rates them."""

    def __init__(self, words: Lists, listed: np.ndarray) -> None:
        """From all entries' hashed `words`, and the numbers of the entries that may be found."""
        super().__init__()
        self.buckets = min(MOST_BUCKETS, 4 * words.values.shape[0] + 1024) - 1
        self.words = words
        self.postings = self.invert(listed)

    def invert(self, listed: np.ndarray) -> Lists:
        """The entries under each term. A full list keeps the shortest, since longer ones have rarer terms too."""
        listed = listed[np.argsort(self.words.sizes(listed).numpy(), kind="stable")]

        def postings() -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
            """A chunk at a time: terms, their places in their lists, and entries."""
            filled = np.zeros(self.buckets, np.int32)
            for chunk in np.split(listed, range(CHUNK, len(listed), CHUNK)):
                found = terms_of(self.words(chunk), self.buckets)
                pairs = np.sort(found.values.numpy().astype(np.int64) * CHUNK + found.value_rowids().numpy())
                terms, entries = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], CHUNK)
                places = filled[terms] + np.arange(len(terms)) - np.searchsorted(terms, terms)
                np.add.at(filled, terms, np.int32(1))
                kept = places < POSTINGS
                yield terms[kept], places[kept], chunk[entries[kept]]

        # The first pass only counts, so that the second can write in place.
        sizes = np.zeros(self.buckets, np.int32)
        for terms, _, _ in postings():
            np.add.at(sizes, terms, np.int32(1))
        starts, values = np.cumsum(sizes, dtype=np.int32) - sizes, np.zeros(sizes.sum(), np.int32)
        for terms, places, entries in postings():
            values[starts[terms] + places] = entries
        return Lists(stored(values), sizes)

    def __call__(self, words: tf.RaggedTensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Entries and their similarities, both [texts, CANDIDATES], padded with NONE and 0."""
        entries = self.candidates(words)
        places = tf.where(entries != NONE)
        ours = tf.gather(words, tf.cast(places[:, 0], tf.int32))
        theirs = self.words(tf.gather_nd(entries, places))
        edits = when_any(  # the operation fails on no pairs at all
            entries != NONE,
            lambda: tf.edit_distance(ours.to_sparse(), theirs.to_sparse(), normalize=False),
            tf.zeros([0]),
        )
        similarity = 1 - edits / tf.cast(tf.maximum(ours.row_lengths(), theirs.row_lengths()), tf.float32)
        return entries, tf.tensor_scatter_nd_update(tf.zeros_like(entries, tf.float32), places, similarity)

    def candidates(self, words: tf.RaggedTensor) -> tf.Tensor:
        """The entries [texts, CANDIDATES] that share most of each text's rarest terms, and are about as long."""
        terms = terms_of(words, self.buckets)
        sizes = tf.cast(self.postings.sizes(terms.values), tf.float32)
        rarity = tf.math.log1p(tf.math.divide_no_nan(4.0 * POSTINGS, sizes))  # 0 for a term that no entry has
        rarest, rarity = best_of(terms, rarity, TERMS)
        looked_up = tf.where(rarest != NONE)  # [lists, 2]
        lists = self.postings(tf.gather_nd(rarest, looked_up))

        # Add up the rarities for each pair of a text and an entry.
        origin = tf.gather(looked_up, lists.value_rowids())  # [postings, 2]
        pairs, pair = tf.unique(origin[:, 0] * 2**32 + tf.cast(lists.values, tf.int64))
        shared = tf.math.unsorted_segment_sum(tf.gather_nd(rarity, origin), pair, tf.size(pairs))
        text, entry = tf.cast(pairs // 2**32, tf.int32), tf.cast(pairs % 2**32, tf.int32)

        ours, theirs = tf.gather(words.row_lengths(), text), self.words.sizes(entry)
        likeness = tf.cast(tf.minimum(ours, theirs), tf.float32) / tf.cast(tf.maximum(ours, theirs), tf.float32)
        entries = tf.RaggedTensor.from_value_rowids(entry, text, words.nrows(), validate=False)
        return best_of(entries, shared * likeness, CANDIDATES)[0]


def best_of(items: tf.RaggedTensor, scores: tf.Tensor, count: int) -> tuple[tf.Tensor, tf.Tensor]:
    """Each row's best items and their scores [rows, count], given flat `scores`. Those that score 0 become NONE.
    The earlier item wins a tie, so a row's result does not depend on the others."""
    padded = tf.pad(items.with_values(scores).to_tensor(), [[0, 0], [0, count]])
    best, columns = tf.math.top_k(padded, count)
    places = tf.where(best > 0, items.row_starts()[:, None] + columns, tf.size(scores))
    return tf.gather(tf.concat([items.values, [NONE]], axis=0), places), best
