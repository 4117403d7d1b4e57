"""Validation BLEU, from real search against the raw references."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfnmt.config.search import SearchConfig
from tfnmt.data.split import spread
from tfnmt.formats.entries import Pair
from tfnmt.inference.graph_translator import GraphTranslator
from tfnmt.inference.validate import metric_for, validate
from tfnmt.metrics.bleu import Bleu
from tfnmt.model.seq2seq import Seq2Seq
from tfnmt.text.vocabulary import Vocabulary

LONGEST_SAMPLE = 150  # characters


class BleuValidation(keras.callbacks.Callback):
    """Adds `val_bleu` and `val_length_ratio` to each epoch's logs. List it before callbacks that read them.

    Args:
        weights: Gives the weights to score, if they are not the model's own.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        pairs: Sequence[Pair],
        search: SearchConfig | None = None,
        tokenize: str | None = None,
        weights: Callable[[], list[np.ndarray]] | None = None,
    ) -> None:
        super().__init__()
        self.weights = weights or (lambda: self.model.get_weights())
        self.vocabulary, self.pairs, self.search = vocabulary, pairs, search or SearchConfig()
        self.bleu = metric_for(pairs, tokenize)

    def set_model(self, model: Seq2Seq) -> None:
        if model is not self.model:
            with tf.device("CPU"):  # a float32 copy, so that what is validated is what is served
                self.translator = GraphTranslator([model.portable_copy()], self.vocabulary, self.search)
        super().set_model(model)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        logs["val_bleu"] = self.measure()
        written, wanted = self.bleu.lengths()
        logs["val_length_ratio"] = float(written / tf.maximum(wanted, 1))

    def measure(self) -> float:
        self.translator.models[0].set_weights(self.weights())
        return self.score(self.pairs, self.bleu)

    def score(self, pairs: Sequence[Pair], bleu: Bleu) -> float:
        """BLEU of the weights last measured."""
        with tf.device("CPU"):
            return validate(self.translator, pairs, bleu)

    def samples(self, count: int) -> list[tuple[str, str, str]]:
        """A few sources, each with its reference and the translation by the weights last measured."""
        pairs = [self.pairs[number] for number in sample_numbers(self.pairs, count)]
        with tf.device("CPU"):
            translations = self.translator.best([source for source, _ in pairs])
        return [(*pair, translation) for pair, translation in zip(pairs, translations, strict=True)]


def sample_numbers(pairs: Sequence[Pair], count: int) -> list[int]:
    """The places of a few pairs that are short enough to show."""
    short = [number for number, (source, _) in enumerate(pairs) if len(source) <= LONGEST_SAMPLE]
    return spread(short or list(range(len(pairs))), count)
