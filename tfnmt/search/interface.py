"""All that search needs from a model. `model/searching.py` provides it for a `Seq2Seq`."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol

import tensorflow as tf

from tfnmt.model.searching import Columns, LiveRows

# (last tokens [rows], state, memory, rows) -> (log-probabilities [rows, columns], state, attention [rows, source])
Step = Callable[[tf.Tensor, Any, Any, LiveRows], tuple[tf.Tensor, Any, tf.Tensor]]


class Searchable(Protocol):
    attends: bool  # if not, its attention is all zeros

    def weights_read_once(self) -> AbstractContextManager:
        """Surrounds searches, so that their loops do not read the weights at every turn."""

    def initialize(self, source: tf.Tensor, columns: Columns | None = None) -> tuple[Step, Any, Any, tf.Tensor]:
        """Encode a batch.

        Args:
            source: Whatever the encoder reads; for text, ids [batch, source].
            columns: The tokens that the step's softmax covers. None is the whole vocabulary.

        Returns:
            The step; the first state, a nest of tensors with a row for each hypothesis; the memory, a nest
            with a row for each sentence; and the mask [batch, source] of real source positions.
        """
