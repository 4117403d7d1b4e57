"""Tiny models with random weights, and a set of settings that holds every pair of options."""

import itertools
import random

import keras
import numpy as np

from tfnmt.base.errors import UserError
from tfnmt.base.ids import END, RESERVED
from tfnmt.config.model import ModelConfig
from tfnmt.model.seq2seq import Seq2Seq

SIZES = {"vocabulary_size": RESERVED + 7, "embedding_size": 6, "hidden_size": 5, "window_size": 2, "dropout": 0.0}
OPTIONS = {
    "cell": ["rnn", "gru", "lstm"],
    "attention": ["none", "dot", "multiplicative", "additive"],
    "window": ["global", "monotonic", "predictive"],
    "query": ["current", "previous"],
    "summary": ["start", "every-step"],
    "encoder_layers": [1, 2],
    "decoder_layers": [1, 2],
    "doubly_stochastic": [0.0, 0.3],
} | {
    name: [False, True]
    for name in (
        *("bidirectional", "reverse_source", "residual", "input_feeding", "position_features", "coverage"),
        *("fertility", "self_attention", "lexical_shortcut", "normalise_keys"),
    )
}


def pairwise():
    """Greedily, valid settings until every pair of values that may go together has been together."""
    draw, candidates = random.Random(0), []
    blind = {"window": "global", "query": "current", "doubly_stochastic": 0.0}
    blind |= dict.fromkeys(("position_features", "coverage", "fertility"), False)
    for _ in range(4000):
        options = {name: draw.choice(values) for name, values in OPTIONS.items()}
        options |= blind if options["attention"] == "none" else {"summary": "start"}
        try:
            ModelConfig(**options)
        except UserError:
            continue
        candidates.append((options, set(itertools.combinations(options.items(), 2))))
    missing, chosen = set().union(*(pairs for _, pairs in candidates)), []
    while missing:
        options, pairs = max(candidates, key=lambda candidate: len(candidate[1] & missing))
        missing -= pairs
        chosen.append(options)
    return chosen


PAIRWISE = pairwise()


def name_of(options):
    return "-".join(options[name] for name in ("cell", "attention", "window", "query"))


def random_model(seed=0, spread=0.5, **options):
    model, draw = Seq2Seq(ModelConfig(**SIZES | options)), np.random.default_rng(seed)
    for weight in model.trainable_weights:
        weight.assign(draw.normal(0, spread, weight.shape))
    return model


def random_sentences(lengths, seed=0, size=SIZES["vocabulary_size"]):
    draw = np.random.default_rng(seed)
    return [[*draw.integers(RESERVED, size, length - 1).tolist(), END] for length in lengths]


def padded(sentences):
    return keras.ops.convert_to_tensor(keras.utils.pad_sequences(sentences, padding="post"))
