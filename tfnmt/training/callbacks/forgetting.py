"""Watches what fine-tuning costs in the parent's domain, and keeps a checkpoint that forgot it from being best."""

from typing import Any

import keras

from tfnmt.config.training import TrainingConfig
from tfnmt.inference.validate import metric_for
from tfnmt.runs.checkpoints import Progress
from tfnmt.runs.folder import Run
from tfnmt.training.callbacks.validation import BleuValidation

LEAST_ALLOWANCE = 1.0  # BLEU; a smaller loss is mostly noise


def allowance(forgetting: float | None, gain: float, corrections: bool) -> float:
    """The BLEU that may be lost on the parent's pairs, for this gain on the new ones. A gain on corrections
    buys nothing, since they were trained on."""
    if forgetting is not None:
        return forgetting
    return LEAST_ALLOWANCE if corrections else max(LEAST_ALLOWANCE, gain / 2)


class ForgettingCheck(keras.callbacks.Callback):
    """Adds `val_parent_bleu` to each epoch's logs. List it right after `validation`, whose weights it scores."""

    def __init__(self, run: Run, config: TrainingConfig, validation: BleuValidation, progress: Progress) -> None:
        super().__init__()
        self.validation, self.progress = validation, progress
        self.pairs, self.corrections = run.parent_validation, run.record.data.corrections
        self.bleu, self.forgetting = metric_for(self.pairs, config.tokenize), config.forgetting

    def measure(self) -> float:
        score = self.validation.score(self.pairs, self.bleu)
        self.progress.parent_bleu.append((self.progress.step, score))
        return score

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        progress = self.progress
        logs["val_parent_bleu"] = self.measure()
        loss = progress.parent_bleu[0][1] - logs["val_parent_bleu"]
        gain = logs["val_bleu"] - progress.bleu[0][1]
        if loss > allowance(self.forgetting, gain, self.corrections):
            progress.forgetful.append(progress.step)
