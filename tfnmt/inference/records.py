"""What the graph knows after translating some rows: one record over the rows, and one over their sentences."""

from typing import NamedTuple

import tensorflow as tf

from tfnmt.text.pipeline import Document


class Sentences(NamedTuple):
    document: Document  # has each sentence's source ids and row
    target: tf.RaggedTensor  # [ranks * sentences, None], ids
    scores: tf.Tensor  # [sentences, ranks]
    log_prob: tf.Tensor  # [sentences], of the best hypothesis
    attention: tf.RaggedTensor  # [sentences, None], the best hypothesis's [target, source], flattened

    def best(self) -> tf.RaggedTensor:
        """The ids [sentences, None] of the best hypotheses."""
        return self.target[: tf.size(self.log_prob)]


class Translated(NamedTuple):
    translations: tf.Tensor  # [rows, ranks]
    scores: tf.Tensor  # [rows, ranks]
    too_long: tf.Tensor  # [rows]
    sentences: Sentences

    document = property(lambda self: self.sentences.document)
    target = property(lambda self: self.sentences.target)
    target_scores = property(lambda self: self.sentences.scores)
