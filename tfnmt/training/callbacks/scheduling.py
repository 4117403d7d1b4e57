"""Keeps a run to its schedule: the learning rate, the clock, and the ends of epochs."""

import time
from typing import Any

import keras

from tfnmt.model.keras_internals import end_epoch
from tfnmt.runs.checkpoints import Progress
from tfnmt.training.distribute import Cluster
from tfnmt.training.schedule import EXPORT_COST, LAST_SEARCHES, Schedule


class Scheduling(keras.callbacks.Callback):
    """A Keras epoch is one validation interval. It ends when the schedule says so, not after a set
    number of steps, since a run may be measured in time or resume in the middle of one.

    Args:
        started: `time.monotonic()` when this process began work on the run.
    """

    def __init__(self, schedule: Schedule, progress: Progress, cluster: Cluster, started: float) -> None:
        super().__init__()
        self.schedule, self.progress, self.cluster = schedule, progress, cluster
        self.origin = started - progress.seconds
        self.tracing_seconds: float | None = None
        self.validation_seconds = 0.0

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self.began = time.monotonic()
        if self.schedule.intervals_ended(self.progress) > self.progress.interval:
            end_epoch()
        self.model.optimizer.learning_rate = self.schedule.rate(self.progress)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        progress, now = self.progress, time.monotonic()
        elapsed = now - self.began
        if self.tracing_seconds is None:  # the first step builds the graph
            self.tracing_seconds, elapsed = elapsed, 0.0
        progress.seconds = now - self.origin
        reserve = EXPORT_COST * self.tracing_seconds + LAST_SEARCHES * self.validation_seconds
        self.schedule.advance(progress, elapsed, reserve)
        (progress.fraction,) = self.cluster.agree(progress.fraction)
        self.schedule.end_background_when_due(progress)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        progress, now = self.progress, time.monotonic()
        (logs["val_bleu"],) = self.cluster.agree(logs.get("val_bleu", 0.0))
        self.validation_seconds, progress.seconds = now - self.began, now - self.origin
        progress.bleu.append((progress.step, logs["val_bleu"]))
        progress.interval = self.schedule.intervals_ended(progress)
        if self.schedule.has_stalled(progress):
            progress.stalled_at = progress.step
        self.model.stop_training |= progress.fraction >= 1
