"""Builds or restores a run's model, and trains it with `model.fit`."""

import math
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import keras
import tensorflow as tf

from tfnmt.base import runtime
from tfnmt.base.console import Heartbeat, note
from tfnmt.config.auto import natural_tokens
from tfnmt.config.resolve import Settings
from tfnmt.config.training import TrainingConfig
from tfnmt.data.batching import Batches, BatchStream, Mixture
from tfnmt.data.corpus import Corpus
from tfnmt.data.word_vectors import word_vectors
from tfnmt.model.keras_internals import endless, seeded_initializers
from tfnmt.model.seq2seq import Seq2Seq
from tfnmt.runs import checkpoints
from tfnmt.runs.folder import Run
from tfnmt.training.callbacks.averaging import Averaging
from tfnmt.training.callbacks.checkpointing import Checkpointing
from tfnmt.training.callbacks.divergence import DivergenceCheck
from tfnmt.training.callbacks.forgetting import ForgettingCheck
from tfnmt.training.callbacks.progress import ProgressDisplay
from tfnmt.training.callbacks.scheduling import Scheduling
from tfnmt.training.callbacks.summaries import Summaries
from tfnmt.training.callbacks.validation import BleuValidation
from tfnmt.training.distribute import Cluster
from tfnmt.training.schedule import Schedule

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
    with cluster.strategy.scope(), seeded_initializers(config.seed):
        model = Seq2Seq(settings.model, dtype=precision if precision == "float32" else f"mixed_{precision}")
        optimizer = make_optimizer(config)
        if precision == "float16":
            optimizer = keras.optimizers.LossScaleOptimizer(optimizer)
    # Outside the scope, so that the metrics are plain variables, which the chief can save alone.
    model.compile(
        optimizer,
        seed=config.seed,
        accumulation=config.accumulation,
        parallel_micro_batches=parallel_micro_batches(settings, cluster),
    )
    return model


def parallel_micro_batches(settings: Settings, cluster: Cluster) -> int:
    """One loop keeps little more than one core busy, so a large batch goes as two halves side by side."""
    whole = cluster.replicas == settings.training.accumulation == 1
    on_cores = runtime.cores() > 1 and not tf.config.list_logical_devices("GPU")
    tokens = settings.training.batch_tokens * settings.model.copies
    return 2 if whole and on_cores and tokens >= LEAST_TOKENS_TO_HALVE else 1


def make_batches(corpus: Corpus, config: TrainingConfig, progress: checkpoints.Progress) -> tuple[BatchStream, float]:
    """The user's batches, mixed with any replayed and background ones, and the steps of one pass over them."""
    own = corpus.batches(config.batch_tokens, config.seed)
    stream: BatchStream = own
    steps_a_pass: float = len(own)
    if corpus.replay:
        stream = Mixture(stream, Batches(corpus.replay, config.batch_tokens, config.seed), config.replay_share)
        steps_a_pass /= 1 - config.replay_share
    if corpus.background:
        background = Batches(corpus.background, config.batch_tokens, config.seed)
        stream = Mixture(stream, background, config.background_share, lambda: progress.background_until)
        steps_a_pass += len(background)
    return stream, steps_a_pass


def make_schedule(config: TrainingConfig, corpus: Corpus, steps_a_pass: float) -> Schedule:
    schedule = partial(Schedule, peak_rate=config.learning_rate, intervals=config.validations)
    schedule = partial(schedule, own_finish=config.own_finish)
    if config.minutes:
        return schedule(seconds=60 * config.minutes)
    tokens = corpus.pairs.target_tokens() / (1 - config.replay_share)
    tokens += corpus.background.target_tokens() if corpus.background else 0
    passes = config.epochs or natural_tokens(tokens) / tokens
    return schedule(steps=config.steps or math.ceil(passes * steps_a_pass), stops_early=not config.has_length)


class Trainer:
    """A run's model and progress, as of its last checkpoint or else its start."""

    def __init__(self, run: Run, settings: Settings, corpus: Corpus, cluster: Cluster) -> None:
        self.run, self.settings, self.corpus, self.cluster = run, settings, corpus, cluster
        self.model = model = make_model(settings, cluster)
        note(f"Model       {model.count_params():,} weights, in {model.compute_dtype} on {cluster.describe()}\n")
        config = settings.training
        resumed = checkpoints.latest_progress(run)
        self.progress = resumed or checkpoints.Progress()
        if resumed:
            average = checkpoints.resume(model, run, resumed.step)
            note(f"Resuming at step {resumed.step:,}.")
        else:
            self.set_first_weights()
            average = model.get_weights()
        self.averaging = Averaging(config.averaging, self.progress, average)
        self.validation = BleuValidation(
            corpus.vocabulary, corpus.validation, settings.search, config.tokenize, self.averaging.weights
        )
        for callback in (self.averaging, self.validation):
            callback.set_model(model)
        self.forgetting = None
        if run.parent_validation:
            self.forgetting = ForgettingCheck(run, config, self.validation, self.progress)
        if settings.data.init_from and not resumed:
            self.score_the_parent()
        cluster.agree(0.0)  # every worker has read the checkpoint before the chief may replace it

    def set_first_weights(self) -> None:
        """The parent's, or else what can be counted in the corpus."""
        model, corpus, parent = self.model, self.corpus, self.settings.data.init_from
        if parent:
            model.set_weights(checkpoints.load_best(Run(Path(parent))).get_weights())
        elif self.settings.training.word_vectors:
            model.start_from_vectors(word_vectors(corpus.parts, model.embedding.table.numpy()))
        model.adapt(corpus.target_counts(), start_from_frequencies=not parent)

    def score_the_parent(self) -> None:
        """Its weights are the best so far: fine-tuning has to beat them."""
        (bleu,) = self.cluster.agree(self.validation.measure())
        self.progress.bleu.append((0, bleu))
        on_parents = (
            f", and {self.forgetting.measure():.2f} on its parent's validation pairs" if self.forgetting else ""
        )
        note(f"Before fine-tuning, BLEU is {bleu:.2f}{on_parents}.")
        self.save()

    def save(self) -> None:
        if self.cluster.is_chief:
            average = self.averaging.average if self.averaging.share else ()
            checkpoints.save(self.run, self.model, self.progress, average)

    def train(self, started: float, heartbeat: Heartbeat, catch_signals: bool) -> None:
        """Take the run to its end. `started` is `time.monotonic()` when this process began work on it."""
        config, progress, cluster = self.settings.training, self.progress, self.cluster
        batches, steps_a_pass = make_batches(self.corpus, config, progress)
        schedule = make_schedule(config, self.corpus, steps_a_pass)
        if progress.interval == schedule.intervals:
            return
        checkpointing = Checkpointing(self.save, progress, cluster, config.checkpoint_seconds)
        scheduling, divergence = Scheduling(schedule, progress, cluster, started), DivergenceCheck(progress)
        callbacks = [scheduling, divergence, self.averaging, checkpointing]
        if cluster.is_chief:  # scores come first, and reports last
            scoring = [self.validation, self.forgetting] if self.forgetting else [self.validation]
            summaries = Summaries(self.run.folder / "logs", self.settings.values(), progress, self.validation)
            callbacks = [*scoring, *callbacks, summaries, ProgressDisplay(progress, schedule.seconds, heartbeat)]
        with checkpointing.on_signals() if catch_signals else nullcontext(), cluster.explaining_failures():
            self.model.fit(
                endless(batches.dataset(lambda: progress.step)),
                initial_epoch=progress.interval,
                epochs=schedule.intervals,
                callbacks=callbacks,
                shuffle=False,
                verbose=0,
            )
