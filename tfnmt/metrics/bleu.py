"""Corpus BLEU (Papineni et al. 2002), equal to sacreBLEU's."""

from typing import Any

import keras
import tensorflow as tf

from tfnmt.base.errors import UserError
from tfnmt.metrics.graph_tokenizer import RULES, tokenize

ORDERS = 4


@keras.saving.register_keras_serializable("tfnmt")
class Bleu(keras.metrics.Metric):
    """Sums whole-number counts over all updates, and divides only in `result`, which is 0 to 100."""

    def __init__(
        self,
        tokenize: str = "13a",
        smooth: str = "exp",
        lowercase: bool = False,
        name: str = "bleu",
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **{"dtype": "float64"} | kwargs)
        if tokenize not in RULES:
            raise UserError(f"tokenize must be one of {', '.join(RULES)}, got {tokenize!r}.")
        if smooth not in ("exp", "none"):
            raise UserError(f"smooth must be exp or none, got {smooth!r}.")
        self.tokenize, self.smooth, self.lowercase = tokenize, smooth, lowercase
        self.matches = self.add_variable((ORDERS,), "zeros", "int64", name="matches")
        self.totals = self.add_variable((ORDERS,), "zeros", "int64", name="totals")
        self.reference_length = self.add_variable((), "zeros", "int64", name="reference_length")

    def update_state(self, references: Any, hypotheses: Any, sample_weight: None = None) -> None:
        """Count `hypotheses` [batch] against `references` [batch] or [batch, references]."""
        if sample_weight is not None:
            raise UserError("BLEU counts whole n-grams, so it takes no sample_weight.")
        references, hypotheses = (tf.convert_to_tensor(x, tf.string) for x in (references, hypotheses))
        references = references[:, None] if references.shape.rank == 1 else references
        if not references.shape[:1].is_compatible_with(hypotheses.shape):
            raise UserError(f"References of shape {references.shape} do not fit hypotheses of {hypotheses.shape}.")
        texts = tf.concat([hypotheses[:, None], references], axis=1)  # [batch, 1 + references]
        tokens = tokenize(tf.reshape(texts, [-1]), self.tokenize, self.lowercase)
        lengths = tf.reshape(tokens.row_lengths(), tf.shape(texts))

        # The reference closest in length counts; of two as close, the shorter.
        distance = 2 * tf.abs(lengths[:, 1:] - lengths[:, :1]) + tf.cast(lengths[:, 1:] > lengths[:, :1], tf.int64)
        closest = tf.gather(lengths[:, 1:], tf.argmin(distance, axis=1), batch_dims=1)
        self.reference_length.assign_add(tf.reduce_sum(closest))
        self.totals.assign_add(tf.reduce_sum(tf.maximum(lengths[:, :1] - list(range(ORDERS)), 0), axis=0))
        self.matches.assign_add(clipped_matches(tokens, tf.shape(texts, tf.int64)[1]))

    def precisions(self) -> tf.Tensor:
        """For 1- to 4-grams, in percent."""
        matches, totals = (tf.cast(counts.value, tf.float64) for counts in (self.matches, self.totals))
        if self.smooth == "exp":  # the kth order with no match counts 1 / 2^k of one
            halved = 0.5 ** tf.cumsum(tf.cast(matches == 0, tf.float64))
            matches = tf.where((matches == 0) & (matches[0] > 0), halved, matches)
        return 100 * tf.math.divide_no_nan(matches, totals)

    def lengths(self) -> tuple[tf.Tensor, tf.Tensor]:
        """Of all hypotheses, and of their closest references."""
        return tf.cast(self.totals.value[0], tf.float64), tf.cast(self.reference_length.value, tf.float64)

    def brevity_penalty(self) -> tf.Tensor:
        written, wanted = self.lengths()
        return tf.exp(tf.where(written < wanted, 1 - wanted / written, 0.0))

    def result(self) -> tf.Tensor:
        return self.brevity_penalty() * tf.exp(tf.reduce_mean(tf.math.log(self.precisions())))

    def signature(self, references: int = 1) -> str:
        """What a score must be quoted with, in sacreBLEU's notation."""
        case = "lc" if self.lowercase else "mixed"
        return f"nrefs:{references}|case:{case}|eff:no|tok:{self.tokenize}|smooth:{self.smooth}"

    def get_config(self) -> dict:
        settings = {"tokenize": self.tokenize, "smooth": self.smooth, "lowercase": self.lowercase}
        return super().get_config() | settings


def clipped_matches(tokens: tf.RaggedTensor, sides: tf.Tensor) -> tf.Tensor:
    """Matches [ORDERS], for rows that come in groups of `sides`: a hypothesis, then its references."""
    text, count = tokens.value_rowids(), tf.size(tokens.values, tf.int64)
    words = tf.unique(tokens.values, tf.int64).idx
    remaining = tf.gather(tokens.row_limits(), text) - tf.range(count)
    # Each n-gram is numbered by its first n - 1 words and its last, starting from its sentence's number.
    grams, matches = text // sides, []
    for order in range(ORDERS):
        last_words = tf.gather(words, tf.minimum(tf.range(count) + order, count - 1))
        distinct, grams = tf.unique(grams * count + last_words, tf.int64)
        whole = tf.cast(remaining > order, tf.int64)
        cells = tf.size(distinct, tf.int64) * sides
        counts = tf.reshape(tf.math.unsorted_segment_sum(whole, grams * sides + text % sides, cells), [-1, sides])
        matches.append(tf.reduce_sum(tf.minimum(counts[:, 0], tf.reduce_max(counts[:, 1:], axis=1))))
    return tf.stack(matches)
