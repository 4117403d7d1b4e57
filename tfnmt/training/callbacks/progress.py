"""What a person watching a run sees."""

import time
from typing import Any

import keras
from tqdm import tqdm

from tfnmt.base.console import Heartbeat, duration, note
from tfnmt.runs.checkpoints import Progress
from tfnmt.training.callbacks.meter import Meter

ESTIMATE_AFTER = 100  # steps; the first few dozen are slow, while oneDNN builds its kernels


class ProgressDisplay(keras.callbacks.Callback):
    """A progress bar on a terminal, the heartbeat's status in a log, and a line for each validation anywhere."""

    def __init__(self, progress: Progress, seconds: float | None, heartbeat: Heartbeat) -> None:
        super().__init__()
        self.progress, self.seconds, self.heartbeat = progress, seconds, heartbeat
        self.meter, self.first = Meter(), (0, 0.0, 0.0)

    def on_train_begin(self, logs: Any = None) -> None:
        self.bar = tqdm(
            total=1.0,
            bar_format="{percentage:3.0f}% {bar} {desc}",
            disable=None,
            leave=False,
            dynamic_ncols=True,
        )

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self.meter.begin()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        progress = self.progress
        if not self.first[0]:  # that step built the graph, so it says nothing about speed
            self.first = (progress.step, progress.fraction, time.monotonic())
            return
        self.meter.end(logs)
        step, fraction, began = self.first
        left = (time.monotonic() - began) * (1 - progress.fraction) / max(progress.fraction - fraction, 1e-9)
        left = self.seconds - progress.seconds if self.seconds else left
        if progress.step == step + ESTIMATE_AFTER and not self.seconds:
            note(f"Training will take about {duration(left)}.")
        bleu = f", BLEU {progress.bleu[-1][1]:.1f}" if progress.bleu else ""
        self.bar.set_description_str(f"{duration(left)} left{self.speed()}{bleu}", refresh=False)
        self.heartbeat.status = f"step {progress.step:,}{self.speed()}, {duration(left)} left"
        self.bar.update(progress.fraction - self.bar.n)

    def speed(self) -> str:
        if not self.meter.steps:
            return ""
        return ", loss {loss:.2f}, {tokens_per_second:,.0f} tokens/s".format(**self.meter.means())

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        progress = self.progress
        remarks = f", {logs['val_parent_bleu']:.2f} on the parent's" if "val_parent_bleu" in logs else ""
        remarks += " (forgot too much)" * (progress.step in progress.forgetful)
        remarks += " (best)" * (progress.best()[0] == progress.step)
        remarks += f", {progress.skipped} steps skipped" * bool(progress.skipped)
        note(
            f"{duration(progress.seconds):>8}  step {progress.step:,}{self.speed()}, "
            f"BLEU {logs['val_bleu']:.2f}{remarks}"
        )
        if progress.stalled_at == progress.step:
            note("BLEU has stalled, so the run ends early, after a short decay.")
        self.meter = Meter()

    def on_train_end(self, logs: Any = None) -> None:
        self.bar.close()
