"""TensorBoard logs, on one axis of steps that carries on across resumes."""

import html
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tensorboard.plugins.hparams import api as hparams

from tfnmt.inference.heatmaps import picture
from tfnmt.runs.checkpoints import Progress
from tfnmt.training.callbacks.meter import Meter
from tfnmt.training.callbacks.validation import BleuValidation

STEPS_A_POINT = 20
SAMPLES, PICTURES = 6, 2


class Summaries(keras.callbacks.Callback):
    def __init__(self, folder: Path, settings: dict[str, Any], progress: Progress, validation: BleuValidation) -> None:
        super().__init__()
        self.folder, self.settings, self.progress, self.validation = folder, settings, progress, validation
        self.meter = Meter()

    def on_train_begin(self, logs: Any = None) -> None:
        self.writer = tf.summary.create_file_writer(str(self.folder), flush_millis=5000)
        if not self.progress.step:
            plain = {name: value for name, value in self.settings.items() if isinstance(value, int | float | str)}
            with self.writer.as_default(step=0):
                hparams.hparams(plain, trial_id=self.folder.parent.name)

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self.meter.begin()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.meter.end(logs)
        if self.progress.step % STEPS_A_POINT == 0:
            self.write_training()

    def write_training(self) -> None:
        if not self.meter.steps:
            return
        rate = {"learning_rate": self.model.optimizer.learning_rate.numpy(), "skipped_steps": self.progress.skipped}
        with self.writer.as_default(step=self.progress.step):
            for name, value in (self.meter.means() | rate).items():
                tf.summary.scalar(f"train/{name}", value)
        self.meter = Meter()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.write_training()
        samples, translator = self.validation.samples(SAMPLES), self.validation.translator
        with self.writer.as_default(step=self.progress.step), tf.device("CPU"):
            for name, value in logs.items():
                if name.startswith("val_"):
                    tf.summary.scalar(f"validation/{name.removeprefix('val_')}", value)
            tf.summary.text("validation/samples", "\n\n".join(map(as_plain_text, samples)))
            if translator.models[0].config.attention != "none":
                details = translator.details([source for source, _, _ in samples[:PICTURES]], beam_size=1)
                for number, detail in enumerate(details, 1):
                    tf.summary.image(f"attention/{number}", np.asarray(picture(detail).convert("RGB"))[None])
        self.writer.flush()

    def on_train_end(self, logs: Any = None) -> None:
        self.writer.close()


def as_plain_text(sample: tuple[str, str, str]) -> str:
    """TensorBoard renders Markdown, except inside an HTML block."""
    lines = (
        f"{label}  {' '.join(text.split())}"
        for label, text in zip(("source   ", "reference", "model    "), sample, strict=True)
    )
    return "<pre>" + html.escape("\n".join(lines)) + "</pre>"
