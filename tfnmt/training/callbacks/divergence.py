"""Stops a run whose gradients are no longer finite."""

import math
from typing import Any

import keras

from tfnmt.base.errors import UserError
from tfnmt.runs.checkpoints import Progress

MOST_SKIPPED = 25  # in a row; float16 may take 15 to find its loss scale


class DivergenceCheck(keras.callbacks.Callback):
    """The model skips such a step itself. This counts them."""

    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self.progress = progress

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        progress, finite = self.progress, math.isfinite(logs["gradient_norm"])
        progress.skipped += not finite
        progress.skipped_in_a_row = 0 if finite else progress.skipped_in_a_row + 1
        if progress.skipped_in_a_row >= MOST_SKIPPED:
            raise UserError(
                f"Training diverged: the last {MOST_SKIPPED} gradients were not finite. Start again under another "
                "--name with a lower --learning-rate, or with --precision float32."
            )
