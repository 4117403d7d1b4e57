"""Preparing a corpus, each kind of model's training step, validation and checkpoints."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

import tfnmt
from tfnmt.model.seq2seq import Seq2Seq
from tfnmt.runs import checkpoints
from tfnmt.runs.folder import Run
from tfnmt.training.distribute import Cluster
from tfnmt.training.trainer import make_model
from tools.features.bench import Bench, Cases, Work

OPTIONS: dict[str, dict[str, Any]] = {
    "the run's own": {},
    "rnn": {"cell": "rnn"},
    "gru": {"cell": "gru"},
    "no attention": {"attention": "none"},
    "dot": {"attention": "dot"},
    "additive": {"attention": "additive"},
    "monotonic window": {"window": "monotonic"},
    "predictive window": {"window": "predictive"},
    "coverage, fertility and position": {"coverage": True, "fertility": True, "position_features": True},
    "self-attention": {"self_attention": True},
}


def cases(bench: Bench) -> Cases:
    settings, vocabulary = bench.run.settings, checkpoints.load_vocabulary(bench.run)

    def model_with(**options: Any) -> Seq2Seq:
        return make_model(replace(settings, model=replace(settings.model, **options)), Cluster())

    compiled = cache(lambda name: model_with(**OPTIONS[name]))

    def step(name: str, scale: int) -> Work:
        """Sentences ten times as long, in a batch of as many tokens."""
        batch = np.random.default_rng(0).integers(300, 1000, (2, 80 // scale, 15 * scale), np.int32)
        compiled(name).train_on_batch(*batch)
        return lambda: [compiled(name).train_on_batch(*batch) for _ in range(5)]

    def validate(scale: int) -> Work:
        validation = tfnmt.BleuValidation(vocabulary, bench.pairs(200 * scale))
        validation.set_model(checkpoints.load_best(bench.run))
        validation.samples(1)
        return validation.measure

    def checkpoint(scale: int) -> Work:
        model = model_with(vocabulary_size=scale * len(vocabulary))
        return partial(checkpoints.save, Run(bench.folder), model, checkpoints.Progress())

    yield (
        "Learn a vocabulary and tokenise 2,900 pairs",
        lambda scale: partial(tfnmt.load_corpus, bench.aligned(2900 * scale), cache=bench.folder / "cache"),
    )
    for name in OPTIONS:
        yield f"Train on 6,000 tokens in sentences of 15: {name}", partial(step, name)
    yield "Validate on 200 pairs", validate
    yield "Save a checkpoint, by the size of its vocabulary", checkpoint
