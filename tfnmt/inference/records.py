"""What the graph knows after translating some rows: one record over the rows, and one over their sentences."""

from typing import NamedTuple

import tensorflow as tf

from tfnmt.search.sentences import SearchResult
from tfnmt.text.pipeline import Document


class Sentences(NamedTuple):
    document: Document  # has each sentence's source ids and row
    found: SearchResult

    def best(self) -> tf.RaggedTensor:
        """The ids [sentences, None] of the best hypotheses."""
        return tf.gather(self.found.target, tf.range(tf.size(self.document.row)))


class Translated(NamedTuple):
    translations: tf.Tensor  # [rows, ranks]
    scores: tf.Tensor  # [rows, ranks]
    too_long: tf.Tensor  # [rows]
    sentences: Sentences
