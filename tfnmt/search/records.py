"""What beam search is given, what it carries from step to step, and what it finds."""

from typing import Any, NamedTuple

import tensorflow as tf

from tfnmt.search.candidates import Candidates
from tfnmt.search.constraints import Constraints
from tfnmt.search.guides import BatchGuides, Copied
from tfnmt.search.repeats import History, RepeatGuard


class Task(NamedTuple):
    """One batch to search."""

    source: tf.Tensor  # whatever the model encodes
    beam_sizes: tf.Tensor  # [batch]
    candidates: Candidates
    constraints: Constraints
    guides: BatchGuides | None = None
    repeat_guard: RepeatGuard | None = None
    alternatives: tf.Tensor | bool = False  # whether to finish the whole beam, and not only what may rank first
    keep_attention: tf.Tensor | bool = False


class Hypotheses(NamedTuple):
    """Where a sentence has fewer than the beam holds, the rest are all PAD and score IMPOSSIBLE."""

    tokens: tf.Tensor  # [batch, beam, length], ending in END and padded with PAD
    scores: tf.Tensor  # [batch, beam], see `penalties.py`
    log_probs: tf.Tensor  # [batch, beam], with the guides' gains and the cost of repeats
    model_log_probs: tf.Tensor  # [batch, beam], the model's alone
    coverage: tf.Tensor  # [batch, beam, source], the attention that each position had in all; 1 at padding
    attention: tf.Tensor  # [batch, beam, length, source]; unless it is kept, only the first position


class Sentences(NamedTuple):
    """What is fixed for each sentence that is still in the batch."""

    numbers: tf.Tensor  # [batch, 1], in the task
    in_use: tf.Tensor  # [batch, beam], true within the sentence's own beam size
    own_options: tf.Tensor  # [batch, 1, options], IMPOSSIBLE at the words that only a wider beam would try, else 0
    candidates: tf.Tensor  # [batch, columns], the token of each column
    constraints: Constraints
    guides: BatchGuides
    multiplicity: tf.Tensor  # [batch, source], see `RepeatGuard`
    memory: Any  # the model's


class Beams(NamedTuple):
    """What changes at each step. Every tensor is [batch, beam, ...]."""

    hypotheses: Hypotheses
    last: tf.Tensor  # the last token
    live: tf.Tensor  # it exists, and has not ended
    contending: tf.Tensor  # it has never fallen behind, so it may rank first
    pending: tf.Tensor  # [batch, beam, item], see `Constraints`
    row: tf.Tensor  # its parent's row in `RowState`


class RowState(NamedTuple):
    """What the last step computed for its live hypotheses. Every tensor is [rows, ...]."""

    decoder: Any  # the model's
    copied: Copied
    history: History


class Options(NamedTuple):
    """The ways to extend each hypothesis: by one of the first columns, which hold END and the spans, or by one of
    its likeliest words."""

    gains: tf.Tensor  # [batch, beam, options], log-probabilities; IMPOSSIBLE where it is not allowed
    word_columns: tf.Tensor  # [rows, words]
    model_log_probs: tf.Tensor  # [rows, columns]
    attention: tf.Tensor  # [rows, source]
    ready: tf.Tensor  # [batch, beam, item], see `Constraints`
    row: tf.Tensor  # [batch, beam]


class Selection(NamedTuple):
    """The options that make the next beam. Every tensor is [batch, beam]."""

    parent: tf.Tensor
    option: tf.Tensor
    log_probs: tf.Tensor  # of the whole hypothesis
    contending: tf.Tensor
