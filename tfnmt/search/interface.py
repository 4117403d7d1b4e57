"""All that search needs from a model."""

from contextlib import AbstractContextManager
from typing import Any, Protocol

import tensorflow as tf


class Searchable(Protocol):
    """Memory and state are nests of tensors. Memory has a row for each sentence. State has a row for
    each hypothesis, with a sentence's hypotheses side by side."""

    def weights_read_once(self) -> AbstractContextManager:
        """Surrounds searches, so that their loops do not read the weights at every turn."""

    def start(self, source: tf.Tensor) -> tuple[Any, Any]:
        """Memory and first state, for ids [batch, source]."""

    def step(self, tokens: tf.Tensor, state: Any, memory: Any) -> tuple[tf.Tensor, Any, tf.Tensor]:
        """After `tokens` [rows]: log-probabilities [rows, vocabulary], state, attention [rows, source]."""
