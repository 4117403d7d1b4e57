"""Saves a run at each validation, at intervals between them, and when a signal stops it."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import keras

from tfnmt.base.errors import Interrupted
from tfnmt.runs.checkpoints import Progress
from tfnmt.training.distribute import Cluster


class Checkpointing(keras.callbacks.Callback):
    """List it after the callbacks that change `progress`."""

    def __init__(self, save: Callable[[], None], progress: Progress, cluster: Cluster, seconds: float) -> None:
        super().__init__()
        self.save, self.progress, self.cluster, self.seconds = save, progress, cluster, seconds
        self.saved_at = time.monotonic()
        self.signal = 0

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        (signalled,) = self.cluster.agree(self.signal, from_any=True)
        if signalled or time.monotonic() - self.saved_at >= self.seconds:
            self.checkpoint()
        if signalled:
            message = f"Saved at step {self.progress.step}. Run the same command to go on."
            raise Interrupted(message, self.signal or signal.SIGTERM)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.checkpoint()

    def checkpoint(self) -> None:
        self.save()
        self.saved_at = time.monotonic()

    @contextmanager
    def on_signals(self) -> Iterator[None]:
        """Ctrl-C and SIGTERM wait for the end of the step. A second one acts at once."""

        def postpone(number: int, frame: Any) -> None:
            self.signal = number
            signal.signal(number, handlers[number])

        handlers = {int(number): signal.signal(number, postpone) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        if self.signal:
            raise Interrupted("Training is done. Run the same command to export.", self.signal)
