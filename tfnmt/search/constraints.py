"""The one place that says which kinds of token a hypothesis may take next.

A sentence owes a list of items: each span of its source, a word for each pair of tags that wraps words, a word
for the sentence itself, and END. An item is ready when it is pending and nothing blocks it, and what blocks it
is linear in what is pending:

    ready = relu(pending - pending @ blocks)

Search never meets a dead end, because the first pending item in the innermost open pair is always ready.
"""

from typing import NamedTuple

import tensorflow as tf

from tfnmt.base.graph_loops import compact
from tfnmt.base.ids import CLOSING_TAGS, END, OPENING_TAGS
from tfnmt.search.kinds import BLANK, KINDS, NEVER, WORD

DEPTH_CHANGE = [(kind in OPENING_TAGS) - (kind in CLOSING_TAGS) for kind in range(KINDS)]
OPTIONAL = [float(kind in (BLANK, WORD)) for kind in range(KINDS)]  # may be written though it is not owed


class Constraints(NamedTuple):
    limit: tf.Tensor  # [batch, 1, 1], the most tokens, END included
    items: tf.Tensor  # [batch, item, KINDS], one-hot; zeros are padding
    blocks: tf.Tensor  # [batch, item, item], how much the first item, while pending, blocks the second

    @classmethod
    def of(cls, source_kinds: tf.Tensor, limit: tf.Tensor) -> Constraints:
        """From the kinds of source tokens [batch, source], which end in END, and each sentence's limit [batch]."""
        kinds = owed_items(source_kinds)
        items = tf.one_hot(tf.where(kinds == NEVER, -1, kinds), KINDS)
        least = tf.reduce_sum(items, axis=[1, 2])
        return cls(tf.maximum(tf.cast(limit, tf.float32), least)[:, None, None], items, blocking(kinds))

    def pending(self) -> tf.Tensor:
        """1 for each item that is owed at the start: [batch, 1, item]."""
        return tf.reduce_sum(self.items, axis=2)[:, None]

    def ready(self, pending: tf.Tensor) -> tf.Tensor:
        """1 for each item that may come next: [batch, beam, item]."""
        return tf.nn.relu(pending - tf.matmul(pending, self.blocks))

    def allowed(self, pending: tf.Tensor, ready: tf.Tensor, written: tf.Tensor) -> tf.Tensor:
        """Positive for each kind [batch, beam, KINDS] that may follow `written` tokens."""
        spare = self.limit - written - tf.reduce_sum(pending, axis=2, keepdims=True)
        return tf.matmul(ready, self.items) + spare * OPTIONAL

    def after(self, pending: tf.Tensor, ready: tf.Tensor, kinds: tf.Tensor) -> tf.Tensor:
        """What is pending once tokens of `kinds` [batch, beam] are written."""
        return pending - ready * tf.matmul(tf.one_hot(kinds, KINDS), self.items, transpose_b=True)


def owed_items(source_kinds: tf.Tensor) -> tf.Tensor:
    """The kinds of a sentence's items [batch, item], in source order and padded with NEVER."""
    is_word = source_kinds == WORD
    is_span_or_end = (source_kinds >= END) & (source_kinds < BLANK)

    # One word stands for all those between a tag and the next. Any word that is written settles all that are ready.
    is_tag = tf.gather(DEPTH_CHANGE, source_kinds) != 0
    words_so_far = tf.cumsum(tf.cast(is_word, tf.int32), axis=1)
    words_before_tags = tf.where(is_tag, words_so_far, -2)
    first_after_tag = is_word & tf.reduce_any(words_so_far[:, :, None] == words_before_tags[:, None] + 1, axis=2)

    only_spans = tf.reduce_any(is_span_or_end & (source_kinds != END), axis=1) & ~tf.reduce_any(is_word, axis=1)
    sentence_word = tf.where(only_spans, NEVER, WORD)[:, None]
    return tf.concat([sentence_word, compact(source_kinds, is_span_or_end | first_after_tag)], axis=1)


def blocking(kinds: tf.Tensor) -> tf.Tensor:
    """The matrix `blocks` [batch, i, j] of items [batch, item]. Every name below is 1 or 0 for each i and j."""

    def number(flags: tf.Tensor) -> tf.Tensor:
        return tf.cast(flags, tf.float32)

    places = tf.range(tf.shape(kinds)[1])
    before, itself = number(places[:, None] < places), number(places[:, None] == places)
    change = tf.cast(tf.gather(DEPTH_CHANGE, kinds), tf.float32)
    is_tag, not_word = tf.abs(change), number(kinds != WORD)[:, None]

    # An opening tag i pairs with the first tag j that brings the depth back, if that is its own closing tag.
    depth = tf.cumsum(change, axis=1)
    returns = before * number(depth[:, None] < depth[:, :, None])
    first_return = returns * number(tf.cumsum(returns, axis=2) == 1)
    closing_kind = tf.where(change > 0, kinds + 1, -1)
    pair = first_return * number(closing_kind[:, :, None] == kinds[:, None])
    opens_pair = tf.reduce_sum(pair, axis=2, keepdims=True)
    inside = before * tf.cumsum(pair, axis=2, reverse=True)  # j is in the pair that i opens, or closes it
    part_of = inside + itself * opens_pair
    outside = (opens_pair - part_of) * not_word

    # Spans with one id are told apart by their order alone. A pair opens only when none in it must wait for
    # a span outside it.
    same_id = before * number(kinds[:, :, None] == kinds[:, None]) * not_word
    needed_inside = before * tf.matmul(same_id, part_of, transpose_b=True)

    # A closing tag waits for all in its pair. Whatever is outside a pair is blocked while the pair is open,
    # which is while pending[closing tag] - pending[opening tag] is 1.
    closing_waits = tf.matmul(inside - pair, pair, transpose_a=True)
    pair_is_open = tf.matmul(pair, outside, transpose_a=True) - outside

    # Tags that are unbalanced, or that share an id, all keep their source order.
    tags_in_order = before * is_tag[:, :, None] * is_tag[:, None]
    unpaired = tf.reduce_sum(is_tag, axis=1) - 2 * tf.reduce_sum(pair, axis=[1, 2])
    irregular = unpaired + tf.reduce_sum(tags_in_order * same_id, axis=[1, 2]) > 0
    tags_in_order *= number(irregular)[:, None, None]

    end_waits = before * number(kinds == END)[:, None]
    return tf.add_n([inside, same_id, needed_inside, closing_waits, pair_is_open, tags_in_order, end_waits])
