"""The callback that steers a run: the rate, the ends of epochs, checkpoints and interruptions."""

import math
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import keras

from tfnmt.base.errors import Interrupted, UserError
from tfnmt.runs.checkpoints import Progress
from tfnmt.training.distribute import Cluster
from tfnmt.training.schedule import Schedule

MOST_SKIPPED = 25  # in a row; float16 may take 15 to find its loss scale
EXPORT_COST = 4.0  # exporting takes about this many times as long as the first step did, on any machine
LAST_SEARCHES = 2  # of the validation set: one scores the last weights, and one tunes the length penalty


class Pacing(keras.callbacks.Callback):
    """A Keras epoch is one validation interval. It ends when the schedule says so, not after a set
    number of steps, since a run may be measured in time or resume in the middle of one."""

    def __init__(
        self,
        schedule: Schedule,
        progress: Progress,
        cluster: Cluster,
        started: float,  # time.monotonic() when the command began
        save: Callable[[], None],
        checkpoint_seconds: float,
    ) -> None:
        super().__init__()
        self.schedule, self.progress, self.cluster = schedule, progress, cluster
        self.origin = started - progress.seconds
        self.save, self.checkpoint_seconds, self.saved_at = save, checkpoint_seconds, time.monotonic()
        self.signal = 0
        self.tracing_seconds: float | None = None
        self.validation_seconds = 0.0

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        if self.schedule.intervals_ended(self.progress) > self.progress.interval:
            self.began = time.monotonic()
            raise StopIteration  # Keras ends the epoch, as it does when data runs out
        self.model.optimizer.learning_rate = self.schedule.rate(self.progress)
        self.began = time.monotonic()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        progress, now = self.progress, time.monotonic()
        elapsed = now - self.began
        if self.tracing_seconds is None:  # the first step builds the graph
            self.tracing_seconds, elapsed = elapsed, 0.0
        progress.seconds = now - self.origin
        reserve = EXPORT_COST * self.tracing_seconds + LAST_SEARCHES * self.validation_seconds
        self.schedule.advance(progress, elapsed, reserve)
        leading = self.cluster.is_chief * progress.fraction
        progress.fraction, signalled = self.cluster.agree(leading, self.signal, from_any=True)

        finite = math.isfinite(logs["gradient_norm"])
        progress.skipped += not finite
        progress.skipped_in_a_row = 0 if finite else progress.skipped_in_a_row + 1
        if progress.skipped_in_a_row >= MOST_SKIPPED:
            raise UserError(
                f"Training diverged: the last {MOST_SKIPPED} gradients were not finite. Start again under another "
                "--name with a lower --learning-rate, or with --precision float32."
            )
        if signalled or now - self.saved_at >= self.checkpoint_seconds:
            self.checkpoint()
        if signalled:
            message = f"Saved at step {progress.step}. Run the same command to go on."
            raise Interrupted(message, self.signal or signal.SIGTERM)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        progress = self.progress
        (logs["val_bleu"],) = self.cluster.agree(logs.get("val_bleu", 0.0))
        self.validation_seconds = time.monotonic() - self.began
        progress.bleu.append((progress.step, logs["val_bleu"]))
        progress.interval = self.schedule.intervals_ended(progress)
        if self.schedule.has_stalled(progress):
            progress.stalled_at = progress.step
        self.checkpoint()
        self.model.stop_training |= progress.fraction >= 1

    def checkpoint(self) -> None:
        self.progress.seconds = time.monotonic() - self.origin
        if self.cluster.is_chief:
            self.save()
        self.saved_at = time.monotonic()

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        """Ctrl-C and SIGTERM wait for the end of the step. A second one acts at once."""

        def note(number: int, frame: Any) -> None:
            self.signal = number
            signal.signal(number, handlers[number])

        handlers = {int(number): signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        if self.signal:
            raise Interrupted("Training is done. Run the same command to export.", self.signal)
