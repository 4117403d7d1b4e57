"""The running average of the weights, which is what a run validates and exports (Polyak and Juditsky 1992).

At a high rate the weights wander round a good point, and their average lies closer to it than any of them.
"""

from typing import Any

import keras
import numpy as np

from tfnmt.runs.checkpoints import Progress

SAMPLE_BITS = 7  # neighbouring steps hardly differ, so each doubling of the run takes only 64 samples


class Averaging(keras.callbacks.Callback):
    """An exponential average whose memory grows with the run, so it needs no plan of the run's length.
    List it after `Scheduling`, which counts the steps.

    Args:
        share: The average reaches back about this share of the steps so far. 0 keeps only the latest weights.
        average: Where it stands, in the order of `model.get_weights()`.
    """

    def __init__(self, share: float, progress: Progress, average: list[np.ndarray]) -> None:
        super().__init__()
        self.share, self.progress, self.average = share, progress, average

    @property
    def interval(self) -> int:
        """Steps from one sample to the next."""
        return 2 ** max(0, self.progress.step.bit_length() - SAMPLE_BITS)

    def weights(self) -> list[np.ndarray]:
        return self.average if self.share else self.model.get_weights()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if self.share and self.progress.step % self.interval == 0:
            rate = min(1.0, self.interval / (self.share * self.progress.step))
            for average, latest in zip(self.average, self.model.get_weights(), strict=True):
                average += rate * (latest - average)
