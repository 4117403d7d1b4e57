"""Search over any number of sentences, in batches of bounded size."""

from typing import NamedTuple

import tensorflow as tf

from tfnmt.base.graph_loops import in_batches
from tfnmt.base.ids import IMPOSSIBLE, PAD
from tfnmt.config.search import SearchConfig
from tfnmt.search.beam import BeamSearch
from tfnmt.search.candidates import CandidateTables, stored
from tfnmt.search.constraints import Constraints
from tfnmt.search.guides import BatchGuides, Guides
from tfnmt.search.interface import Searchable
from tfnmt.search.kinds import token_kinds
from tfnmt.search.records import Hypotheses, Task
from tfnmt.search.repeats import RepeatGuard, key_table
from tfnmt.text.vocabulary import Vocabulary

SEARCH_TOKENS = 2000  # source tokens searched at once: enough that a client's batch of sentences is seldom split


class SearchResult(NamedTuple):
    """The first three fields are of every rank, and the rest are of each sentence's best hypothesis."""

    target: tf.RaggedTensor  # [ranks * sentences, None], ids. A sentence that lacks a rank repeats its best there
    scores: tf.Tensor  # [sentences, ranks], IMPOSSIBLE where a sentence lacks the rank
    attention: tf.RaggedTensor  # [sentences, None], [target, source] flattened; empty unless it is kept
    log_prob: tf.Tensor  # [sentences], with the guides' gains and the cost of repeats
    model_log_prob: tf.Tensor  # [sentences], the model's alone
    length: tf.Tensor  # int32 [sentences], END included
    coverage: tf.Tensor  # [sentences], the mean over source tokens of min(1, the attention that it had in all)


class SentenceSearch(tf.Module):
    """Holds the tables that search derives from a vocabulary. None depends on a model's weights."""

    def __init__(self, vocabulary: Vocabulary, config: SearchConfig) -> None:
        super().__init__()
        self.length_ratio, self.config = max(1, vocabulary.length_ratio), config
        kinds = token_kinds(vocabulary.pieces)
        shortlist = vocabulary.shortlist if config.shortlist else None
        self.kinds = stored(kinds, tf.int32)
        self.stems = stored(key_table(vocabulary.pieces), tf.int32)
        self.tables = CandidateTables(kinds, shortlist, vocabulary.restricted, vocabulary.licensed)

    def search(
        self,
        model: Searchable,
        source: tf.RaggedTensor,
        beam_sizes: tf.Tensor,
        ranks: tf.Tensor | int = 1,
        keep_attention: tf.Tensor | bool = False,
        guides: Guides | None = None,
    ) -> SearchResult:
        """Translate ids [sentences, None], which end in END.

        Args:
            beam_sizes: [sentences].
            ranks: How many hypotheses to return for each sentence. More than one is slower.
            guides: With a row, which may be empty, for each sentence.
        """
        lengths = tf.cast(source.row_lengths(), tf.int32)
        limits = tf.cast(2 * self.length_ratio * tf.cast(lengths, tf.float32), tf.int32) + 10

        def search_batch(numbers: tf.Tensor) -> tuple[tf.Tensor, ...]:
            ids = padded_rows(source, numbers)
            if guides is None:
                candidates, batch_guides = self.tables(ids), None
            else:
                tokens, weights = (padded_rows(part, numbers) for part in guides)
                candidates = self.tables(ids, tf.where(weights > 0, tokens, PAD))
                batch_guides = BatchGuides.of(tokens, self.tables.columns_of(tokens, candidates), weights)
            task = Task(
                source=ids,
                beam_sizes=tf.gather(beam_sizes, numbers),
                candidates=candidates,
                constraints=Constraints.of(tf.gather(self.kinds, ids), tf.gather(limits, numbers)),
                guides=batch_guides,
                repeat_guard=RepeatGuard.of(self.stems.read_value(), ids),
                alternatives=ranks > 1,
                keep_attention=keep_attention,
            )
            return flattened(BeamSearch(model, task, self.config).run(), ids != PAD, ranks, keep_attention)

        dtypes = (tf.int32, tf.int64, tf.float32, tf.float32, tf.int64, tf.float32)
        with model.weights_read_once():
            order, found = in_batches(search_batch, lengths, SEARCH_TOKENS, dtypes)
        tokens, token_counts, scores, cells, cell_counts, figures = found
        back = tf.math.invert_permutation(order)
        by_rank = tf.reshape(back * ranks + tf.range(ranks)[:, None], [-1])
        log_prob, model_log_prob, coverage = tf.unstack(tf.gather(tf.reshape(figures, [-1, 3]), back), axis=1)
        return SearchResult(
            target=tf.gather(tf.RaggedTensor.from_row_lengths(tokens, token_counts, validate=False), by_rank),
            scores=tf.gather(tf.reshape(scores, [-1, ranks]), back),
            attention=tf.gather(tf.RaggedTensor.from_row_lengths(cells, cell_counts, validate=False), back),
            log_prob=log_prob,
            model_log_prob=model_log_prob,
            length=tf.cast(tf.gather(token_counts, back * ranks), tf.int32),
            coverage=coverage,
        )


def padded_rows(ragged: tf.RaggedTensor, numbers: tf.Tensor) -> tf.Tensor:
    return tf.gather(ragged, numbers).to_tensor()


def flattened(
    found: Hypotheses, real_source: tf.Tensor, ranks: tf.Tensor | int, keep_attention: tf.Tensor | bool
) -> tuple[tf.Tensor, ...]:
    """A batch's results without padding: tokens and their counts, scores, attention and its counts, and figures."""
    missing = tf.maximum(0, ranks - tf.shape(found.scores)[1])
    scores = tf.pad(found.scores, [[0, 0], [0, missing]], constant_values=IMPOSSIBLE)[:, :ranks]
    tokens = tf.gather(found.tokens, tf.where(scores > IMPOSSIBLE, tf.range(ranks), 0), batch_dims=1)
    real = tokens != PAD
    cells = real[:, 0, :, None] & real_source[:, None, : tf.shape(found.attention)[3]] & keep_attention

    weights = tf.cast(real_source, tf.float32)
    coverage = tf.reduce_sum(tf.minimum(found.coverage[:, 0], 1) * weights, axis=1) / tf.reduce_sum(weights, axis=1)
    figures = tf.stack([found.log_probs[:, 0], found.model_log_probs[:, 0], coverage], axis=1)
    attention = tf.gather_nd(found.attention[:, 0], tf.where(cells))
    return (
        tf.gather_nd(tokens, tf.where(real)),
        count_true(real, 2),
        scores,
        attention,
        count_true(cells, [1, 2]),
        figures,
    )


def count_true(flags: tf.Tensor, axis: int | list[int]) -> tf.Tensor:
    return tf.reduce_sum(tf.cast(flags, tf.int64), axis)
