"""All that search needs from a model."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol

import tensorflow as tf

# From tokens [rows], state and memory to log-probabilities [batch, beam, columns], the next state, and
# attention [rows, source]. Memory and state are nests of tensors. Memory has a row for each sentence.
# State has a row for each hypothesis, with a sentence's hypotheses side by side.
Step = Callable[[tf.Tensor, Any, Any], tuple[tf.Tensor, Any, tf.Tensor]]


class Searchable(Protocol):
    def weights_read_once(self) -> AbstractContextManager:
        """Surrounds searches, so that their loops do not read the weights at every turn."""

    def begin(self, source: tf.Tensor, choices: tuple[tf.Tensor, tf.Tensor] | None = None) -> tuple[Step, Any, Any]:
        """The step, first state and memory for ids [batch, source]. The step's softmax is over `choices`,
        as in `Choices`, or else over the whole vocabulary."""
