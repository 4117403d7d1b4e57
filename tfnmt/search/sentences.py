"""Search over any number of sentences, in batches of bounded size."""

import tensorflow as tf

from tfnmt.base.graph_loops import in_batches
from tfnmt.base.ids import FIRST_ORDINARY, FIRST_SPAN, FIRST_VALUE, IMPOSSIBLE, PAD, RESERVED
from tfnmt.config.search import SearchConfig
from tfnmt.search.beam import beam_search
from tfnmt.search.choices import Choices
from tfnmt.search.constraints import Constraints
from tfnmt.search.interface import Searchable
from tfnmt.text.vocabulary import Vocabulary

SEARCH_TOKENS = 600  # source tokens searched at once


class SentenceSearch(tf.Module):
    def __init__(self, vocabulary: Vocabulary, config: SearchConfig) -> None:
        super().__init__()
        self.vocabulary, self.config = vocabulary, config
        self.shortlist = vocabulary.shortlist if config.shortlist else None
        if self.shortlist:  # a constant would be copied into each signature
            self.companions = tf.Variable(self.shortlist.companions, trainable=False)

    def allowed_targets(self, source: tf.Tensor) -> tf.Tensor:
        """Flags [batch, vocabulary] for ids [batch, source]. A token may always be copied."""
        batch, size = tf.shape(source)[0], len(self.vocabulary)
        if not self.shortlist:
            return tf.fill([batch, size], True)
        own = tf.concat([source, tf.reshape(tf.gather(self.companions, source), [batch, -1])], axis=1)
        common = tf.math.bincount(self.shortlist.common, minlength=size)
        return tf.raw_ops.DenseBincount(input=own, size=size, weights=tf.zeros([0], tf.int32)) + common > 0

    def __call__(
        self,
        model: Searchable,
        source: tf.RaggedTensor,
        beam_size: tf.Tensor,
        ranks: tf.Tensor,
        detailed: tf.Tensor,
    ) -> tuple[tf.RaggedTensor, tf.Tensor, tf.RaggedTensor]:
        """Ids [ranks * sentences, None], scores [sentences, ranks], and the best one's attention, flattened."""
        lengths = tf.cast(source.row_lengths(), tf.int32)
        limits = tf.cast(2 * max(1, self.vocabulary.length_ratio) * tf.cast(lengths, tf.float32), tf.int32) + 10
        ordered = source.with_values(source.values < FIRST_VALUE)
        span_ids, span_order = (
            tf.ragged.boolean_mask(x, source.with_values(is_span(source.values))) for x in (source, ordered)
        )

        def search_batch(numbers: tf.Tensor) -> tuple[tf.Tensor, ...]:
            ids, spans, order = (tf.gather(x, numbers).to_tensor() for x in (source, span_ids, span_order))
            constraints = Constraints.of(tf.gather(limits, numbers), spans, order)
            sizes = tf.gather(beam_size, numbers)
            choices = Choices.of(self.allowed_targets(ids), FIRST_ORDINARY)
            found = beam_search(model, ids, choices, constraints, sizes, self.config, detailed)
            # A sentence that lacks a rank repeats its best there.
            missing = tf.maximum(0, ranks - tf.shape(found.scores)[1])
            scores = tf.pad(found.scores, [[0, 0], [0, missing]], constant_values=IMPOSSIBLE)[:, :ranks]
            tokens = tf.gather(found.tokens, tf.where(scores > IMPOSSIBLE, tf.range(ranks), 0), batch_dims=1)
            real = tokens != PAD
            cells = real[:, 0, :, None] & (ids != PAD)[:, None, : tf.shape(found.attention)[3]] & detailed
            return (
                tokens[real],
                count_true(real, 2),
                scores,
                found.attention[:, 0][cells],
                count_true(cells, [1, 2]),
            )

        dtypes = (tf.int32, tf.int64, tf.float32, tf.float32, tf.int64)
        with model.weights_read_once():
            order, found = in_batches(search_batch, lengths, SEARCH_TOKENS, dtypes)
        tokens, token_counts, scores, cells, cell_counts = found
        back = tf.math.invert_permutation(order)
        by_rank = tf.reshape(back * ranks + tf.range(ranks)[:, None], [-1])
        return (
            tf.gather(tf.RaggedTensor.from_row_lengths(tokens, token_counts, validate=False), by_rank),
            tf.gather(tf.reshape(scores, [-1, ranks]), back),
            tf.gather(tf.RaggedTensor.from_row_lengths(cells, cell_counts, validate=False), back),
        )


def is_span(ids: tf.Tensor) -> tf.Tensor:
    return (ids >= FIRST_SPAN) & (ids < RESERVED)


def count_true(flags: tf.Tensor, axis: int | list[int]) -> tf.Tensor:
    return tf.reduce_sum(tf.cast(flags, tf.int64), axis)
