"""The tokens that search scores for a sentence: its candidates.

They are the columns of its softmax. All but the last part are shared by all sentences, and so are one product.

    | by id | blanks | background | common words | the sentence's own words |
    |<------- the head --------->|<------- words, in blocks of 16 --------->|

END and the spans are their own columns. The background is never chosen. It stands in the softmax's denominator for
all that a sentence may not write, without which a model at a loss would look sure of itself.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfnmt.base.graph_loops import compact
from tfnmt.base.ids import FIRST_ORDINARY, IMPOSSIBLE, PAD, SPANS_END
from tfnmt.model.searching import Columns
from tfnmt.search.kinds import BLANK, WORD
from tfnmt.text.shortlist import Shortlist

BLOCK = 16
BACKGROUND_SAMPLE = 100


class Candidates(NamedTuple):
    """A batch's candidates."""

    columns: Columns
    tokens: tf.Tensor  # [batch, columns]
    fixed_kinds: tf.Tensor  # [n], the kinds of the first columns: those by id, and the blanks
    head: int  # how many columns come before the words

    def best(self, log_probs: tf.Tensor, count: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The `count` likeliest words of each row of [rows, columns]: their log-probabilities and columns.

        They lie in the blocks with the highest maxima, which are much quicker to find than the top k of all is.
        """
        rows, skipped = tf.shape(log_probs)[0], self.head // BLOCK
        blocks = tf.reshape(log_probs, [rows, -1, BLOCK])
        maxima = tf.reduce_max(blocks, axis=2)[:, skipped:]
        chosen = tf.math.top_k(maxima, tf.minimum(count, tf.shape(maxima)[1]), sorted=False).indices + skipped
        best, places = tf.math.top_k(tf.reshape(tf.gather(blocks, chosen, batch_dims=1), [rows, -1]), count)
        return best, tf.gather(chosen, places // BLOCK, batch_dims=1) * BLOCK + places % BLOCK


class CandidateTables(tf.Module):
    """Makes `Candidates` from source ids.

    Args:
        kinds: [vocabulary], from `token_kinds`.
        shortlist: The words worth scoring. None is all of them.
        restricted: Flags [vocabulary] of the words that a sentence may use only if its source has or licenses them.
        licensed: [vocabulary, n], the restricted words that each source token licenses, padded with PAD.
    """

    def __init__(
        self,
        kinds: np.ndarray,
        shortlist: Shortlist | None = None,
        restricted: np.ndarray | None = None,
        licensed: np.ndarray | None = None,
    ) -> None:
        super().__init__()
        ids = np.arange(len(kinds))
        free = (kinds == WORD) & (True if restricted is None else ~restricted)
        frequent = np.isin(ids, shortlist.common if shortlist else ids)
        common = free & frequent

        # Frequent tokens count in the denominator for themselves, and an even sample counts for the rare ones.
        unwritten = (ids >= SPANS_END) & (kinds != BLANK) & ~common
        frequent |= ids < FIRST_ORDINARY
        rare = ids[unwritten & ~frequent]
        sample = rare[np.linspace(0, len(rare), min(len(rare), BACKGROUND_SAMPLE), endpoint=False, dtype=int)]
        first = np.concatenate([ids[:SPANS_END], ids[kinds == BLANK]])
        head = np.concatenate([first, ids[unwritten & frequent], sample])
        self.fixed_kinds, self.head = kinds[first], len(head) + -len(head) % BLOCK

        tokens = np.concatenate([head, np.full(self.head - len(head), PAD), ids[common]])
        offsets = np.where(np.isin(tokens, sample), np.log(max(1, len(rare)) / max(1, len(sample))), 0)
        offsets[len(head) : self.head] = IMPOSSIBLE
        column = np.zeros_like(ids)  # 0 for a token with no shared column
        column[tokens[tokens != PAD]] = np.flatnonzero(tokens != PAD)

        # What each source token adds to its sentence's own words. It may always be copied.
        added = [ids[:, None]] + ([] if licensed is None else [licensed])
        if shortlist:
            added.append(np.where(free[shortlist.translations], shortlist.translations, PAD))
        own = np.hstack(added)
        own = np.where(((kinds == WORD) & ~common)[own] & (ids != PAD)[:, None], own, PAD)

        # Variables, because a constant would be copied into each signature.
        self.shared, self.offsets = stored(tokens, tf.int32), stored(offsets, tf.float32)
        self.column, self.own = stored(column, tf.int32), stored(own, tf.int32)
        self.if_guided = stored(np.where(free & ~common, ids, PAD), tf.int32)

    def __call__(self, source: tf.Tensor, guide_tokens: tf.Tensor | None = None) -> Candidates:
        """For ids [batch, source]. Unrestricted words among `guide_tokens` [batch, n] become candidates too."""
        batch, size, shared = tf.shape(source)[0], self.column.shape[0], self.shared.shape[0]
        own = tf.reshape(tf.gather(self.own, source), [batch, -1])
        if guide_tokens is not None:
            own = tf.concat([own, tf.gather(self.if_guided, guide_tokens)], axis=1)

        # Keep each word's first place in its sentence.
        sentence = tf.broadcast_to(tf.range(batch)[:, None], tf.shape(own))
        distinct, number = tf.unique(tf.reshape(tf.cast(sentence, tf.int64) * size + tf.cast(own, tf.int64), [-1]))
        places = tf.range(tf.size(own))
        is_first = tf.gather(tf.math.unsorted_segment_min(places, number, tf.size(distinct)), number) == places
        own = compact(own, tf.reshape(is_first, tf.shape(own)) & (own != PAD))
        own = tf.pad(own, [[0, 0], [0, BLOCK - (shared + tf.shape(own)[1]) % BLOCK]], constant_values=PAD)

        # A sentence's own word must not count in its background too.
        places = tf.cast(tf.where(tf.gather(self.column, own) > 0), tf.int32)
        twice = tf.stack([places[:, 0], tf.gather(self.column, tf.gather_nd(own, places))], axis=1)
        offsets = tf.concat([tf.tile(self.offsets[None], [batch, 1]), tf.where(own == PAD, IMPOSSIBLE, 0.0)], axis=1)
        offsets = tf.tensor_scatter_nd_update(offsets, twice, tf.fill(tf.shape(twice)[:1], IMPOSSIBLE))

        tokens = tf.concat([tf.tile(self.shared[None], [batch, 1]), own], axis=1)
        columns = Columns(self.shared.read_value(), own, offsets)
        return Candidates(columns, tokens, tf.constant(self.fixed_kinds), self.head)

    def columns_of(self, tokens: tf.Tensor, candidates: Candidates) -> tf.Tensor:
        """The column in which each of `tokens` [batch, n] can be chosen, or 0 if its sentence may not write it."""
        shared = tf.gather(self.column, tokens)
        shared = tf.where((shared < len(self.fixed_kinds)) | (shared >= self.head), shared, 0)
        matches = tokens[:, :, None] == candidates.columns.own[:, None]
        own = self.shared.shape[0] + tf.argmax(matches, axis=2, output_type=tf.int32)
        return tf.where(tf.reduce_any(matches, axis=2) & (tokens != PAD), own, shared)


def stored(values: np.ndarray, dtype: tf.DType) -> tf.Variable:
    with tf.init_scope():
        return tf.Variable(values.astype(dtype.as_numpy_dtype), trainable=False)
