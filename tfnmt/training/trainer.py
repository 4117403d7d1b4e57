"""Builds or restores a run's model, and trains it with `model.fit`."""

import math
import random
from functools import partial
from pathlib import Path

import keras
import tensorflow as tf

from tfnmt.base import runtime
from tfnmt.base.console import note
from tfnmt.config.auto import natural_tokens
from tfnmt.config.resolve import Settings
from tfnmt.config.training import TrainingConfig
from tfnmt.data.corpus import Corpus
from tfnmt.model.seq2seq import Seq2Seq
from tfnmt.runs import checkpoints
from tfnmt.runs.folder import Run
from tfnmt.training.callbacks.progress import Terminal
from tfnmt.training.callbacks.run_control import Pacing
from tfnmt.training.callbacks.summaries import Board
from tfnmt.training.callbacks.validation import BleuValidation
from tfnmt.training.distribute import Cluster
from tfnmt.training.schedule import Schedule

# Pacing ends each epoch. Without a stated length, Keras would hold every epoch to the first one's.
ENDLESS = tf.data.experimental.assert_cardinality(2**62)
LEAST_TOKENS_TO_HALVE = 1600


def make_optimizer(config: TrainingConfig) -> keras.optimizers.Optimizer:
    shared = {"global_clipnorm": config.clip_norm, "weight_decay": config.weight_decay or None}
    if config.optimizer == "adadelta":
        optimizer = keras.optimizers.Adadelta(float(config.learning_rate), epsilon=1e-6, **shared)
    else:
        optimizer = keras.optimizers.Adam(float(config.learning_rate), beta_2=0.98, epsilon=1e-8, **shared)
    optimizer.exclude_from_weight_decay(var_names=["bias", "gain"])
    return optimizer


def make_model(settings: Settings, cluster: Cluster) -> Seq2Seq:
    config = settings.training
    precision = runtime.choose_precision(config.precision)
    random.seed(config.seed)  # Keras's initialisers draw their seeds from Python
    with cluster.strategy.scope():
        model = Seq2Seq(settings.model, dtype=precision if precision == "float32" else f"mixed_{precision}")
        optimizer = make_optimizer(config)
        if precision == "float16":
            optimizer = keras.optimizers.LossScaleOptimizer(optimizer)
    # Outside the scope, so that the metrics are plain variables, which the chief can save alone.
    model.compile(optimizer, seed=config.seed, accumulation=config.accumulation, lanes=lanes(settings, cluster))
    return model


def lanes(settings: Settings, cluster: Cluster) -> int:
    """One loop keeps little more than one core busy, so a large batch goes as two halves side by side."""
    whole = cluster.strategy.num_replicas_in_sync == settings.training.accumulation == 1
    on_cores = runtime.cores() > 1 and not tf.config.list_logical_devices("GPU")
    tokens = settings.training.batch_tokens * settings.model.copies
    return 2 if whole and on_cores and tokens >= LEAST_TOKENS_TO_HALVE else 1


def make_schedule(config: TrainingConfig, corpus_tokens: int, steps_a_pass: int) -> Schedule:
    schedule = partial(Schedule, peak_rate=config.learning_rate, intervals=config.validations)
    if config.minutes:
        return schedule(seconds=60 * config.minutes)
    passes = config.epochs or natural_tokens(corpus_tokens) / corpus_tokens
    return schedule(
        steps=config.steps or math.ceil(passes * steps_a_pass),
        stops_early=not (config.steps or config.epochs),
    )


def train(run: Run, settings: Settings, corpus: Corpus, cluster: Cluster, started: float) -> BleuValidation:
    """Take the run from its last checkpoint to its end. `started` is when the command began."""
    model, config = make_model(settings, cluster), settings.training
    validation = BleuValidation(corpus.vocabulary, corpus.validation, settings.search, config.tokenize)
    validation.set_model(model)
    note(f"Model       {model.count_params():,} weights, in {model.compute_dtype} on {cluster.describe()}\n")

    progress = checkpoints.latest_progress(run)
    if progress:
        model.load_weights(run.checkpoint(progress.step))
        note(f"Resuming at step {progress.step:,}.")
    else:
        progress = checkpoints.Progress()
        if settings.data.init_from:
            model.set_weights(checkpoints.load_best(Run(Path(settings.data.init_from))).get_weights())
            note(f"Before fine-tuning, BLEU is {validation.measure():.2f}.")
        model.lexicon.adapt(corpus.target_counts(), start_from_frequencies=not settings.data.init_from)
    cluster.agree(0.0)  # every worker has read the checkpoint before the chief may replace it

    batches = corpus.batches(config.batch_tokens, config.seed)
    schedule = make_schedule(config, corpus.facts["target_tokens"], len(batches))
    if progress.interval == schedule.intervals:
        return validation
    save = partial(checkpoints.save, run, model, progress)
    pacing = Pacing(schedule, progress, cluster, started, save, config.checkpoint_seconds)
    board = Board(run.folder / "logs", settings.values(), progress, validation)
    callbacks = [validation, pacing, board, Terminal(progress, schedule.seconds)]
    with pacing.catching_signals(), cluster.explaining_failures():
        model.fit(
            batches.dataset(lambda: progress.step).apply(ENDLESS),
            initial_epoch=progress.interval,
            epochs=schedule.intervals,
            callbacks=callbacks if cluster.is_chief else [pacing],
            shuffle=False,
            verbose=0,
        )
    return validation
