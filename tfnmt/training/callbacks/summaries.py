"""TensorBoard logs, on one axis of steps that carries on across resumes."""

import html
import io
import time
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf
from tensorboard.compat.proto import event_pb2, summary_pb2
from tensorboard.plugins.hparams import api as hparams
from tensorboard.plugins.image import metadata as image_metadata
from tensorboard.plugins.scalar.summary_v2 import scalar_pb
from tensorboard.plugins.text.summary_v2 import text_pb
from tensorboard.summary.writer.event_file_writer import EventFileWriter

from tfnmt.inference.heatmaps import picture
from tfnmt.inference.results import unpack
from tfnmt.inference.signatures import details
from tfnmt.runs.checkpoints import Progress
from tfnmt.training.callbacks.meter import Meter
from tfnmt.training.callbacks.validation import BleuValidation

STEPS_A_POINT = 20
SAMPLES, PICTURES = 6, 2


class Board(keras.callbacks.Callback):
    def __init__(self, folder: Path, settings: dict[str, Any], progress: Progress, validation: BleuValidation) -> None:
        super().__init__()
        self.folder, self.settings, self.progress, self.validation = folder, settings, progress, validation
        self.meter = Meter()

    def on_train_begin(self, logs: Any = None) -> None:
        self.writer = EventFileWriter(str(self.folder), flush_secs=5)
        # Tells TensorBoard to forget what a killed sitting logged after its last checkpoint.
        restart = event_pb2.SessionLog(status=event_pb2.SessionLog.START)
        self.writer.add_event(event_pb2.Event(wall_time=time.time(), step=self.progress.step + 1, session_log=restart))
        if not self.progress.step:
            plain = {name: value for name, value in self.settings.items() if isinstance(value, int | float | str)}
            self.write(hparams.hparams_pb(plain, trial_id=self.folder.parent.name))

    def write(self, summary: summary_pb2.Summary) -> None:
        self.writer.add_event(event_pb2.Event(wall_time=time.time(), step=self.progress.step, summary=summary))

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self.meter.begin()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.meter.end(logs)
        if self.progress.step % STEPS_A_POINT == 0:
            self.write_training()

    def write_training(self) -> None:
        if self.meter.steps:
            rate = {
                "learning_rate": self.model.optimizer.learning_rate.numpy(),
                "skipped_steps": self.progress.skipped,
            }
            for name, value in (self.meter.means() | rate).items():
                self.write(scalar_pb(f"train/{name}", value))
            self.meter = Meter()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.write_training()
        for name in ("bleu", "length_ratio"):
            self.write(scalar_pb(f"validation/{name}", logs[f"val_{name}"]))
        samples = self.validation.samples(SAMPLES)
        self.write(text_pb("validation/samples", "\n\n".join(map(as_plain_text, samples))))

        translator, sources = (
            self.validation.translator,
            tf.constant([sample[0] for sample in samples[:PICTURES]]),
        )
        if translator.models[0].config.attention != "none":
            outputs = details(translator, translator.translate(sources, tf.ones_like(sources, tf.int32), True))
            for number, detail in enumerate(unpack({name: x.numpy() for name, x in outputs.items()}), 1):
                self.write(image_summary(f"attention/{number}", picture(detail)))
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


def image_summary(tag: str, image: Any) -> summary_pb2.Summary:
    encoded = io.BytesIO()
    image.save(encoded, "PNG")
    summary = summary_pb2.Summary()
    value = summary.value.add(tag=tag, metadata=image_metadata.create_summary_metadata(tag, ""))
    fields = [str(image.width).encode(), str(image.height).encode(), encoded.getvalue()]
    value.tensor.ParseFromString(tf.make_tensor_proto(fields).SerializeToString())
    return summary
