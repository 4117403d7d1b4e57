"""How far a run has come, and the learning rate there."""

from dataclasses import dataclass

from tfnmt.runs.checkpoints import Progress

WARM_UP_STEPS = 100
WARM_UP_SHARE = 0.1  # the most of a short run that warm-up may take
HOLD_SHARE = 0.3  # then the rate falls in a line, to 0 at the end
PATIENCE = 3  # validations without a new best
LEAST_BLEU = 1.0  # below this the model has not begun to translate, so it cannot have stalled
STALL_DECAY_SHARE = 0.1
# A run that is measured in time keeps some for its end.
EXPORT_COST = 4.0  # exporting takes about this many times as long as the first step did, on any machine
LAST_SEARCHES = 3  # of the validation set: to score the last weights, tune the length penalty, and calibrate
LEAST_TRAINING_SHARE = 0.25  # of its time, even if start-up and export leave less and it must overrun
READ_AHEAD = 16  # more batches than an input pipeline makes before they are asked for


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """A run is measured in either steps or seconds."""

    peak_rate: float
    intervals: int
    steps: int | None = None
    seconds: float | None = None
    stops_early: bool = False
    own_finish: float = 0.0  # the last part of the run, which has no background

    def last_step(self, progress: Progress) -> int | None:
        if progress.stalled_at is None or self.steps is None:
            return self.steps
        return min(self.steps, progress.stalled_at + max(1, round(STALL_DECAY_SHARE * progress.stalled_at)))

    def advance(self, progress: Progress, elapsed: float, reserve: float) -> None:
        """Count a step that took `elapsed` seconds. `reserve` seconds must be left for the export."""
        progress.step += 1
        if self.steps:
            progress.fraction = 1.0 if progress.step == self.last_step(progress) else progress.step / self.steps
        elif self.seconds:
            # The step's share of the time that was left, which needs no guess at start-up or validation.
            if progress.step == 1:
                progress.start_up_seconds = progress.seconds
            end = max(self.seconds - reserve, progress.start_up_seconds + LEAST_TRAINING_SHARE * self.seconds)
            left = end - progress.seconds
            rest = 1 - progress.fraction
            progress.fraction = 1.0 if left <= 0 else progress.fraction + rest * elapsed / (elapsed + left)

    def end_background_when_due(self, progress: Progress) -> None:
        """Name a step that no batch has yet been made for, so that the change comes at the same one after a resume."""
        is_due = progress.fraction >= 1 - self.own_finish or progress.stalled_at is not None
        if self.own_finish and is_due and progress.background_until is None:
            progress.background_until = progress.step + READ_AHEAD

    def rate(self, progress: Progress) -> float:
        warmth = max((progress.step + 1) / WARM_UP_STEPS, progress.fraction / WARM_UP_SHARE)
        rate = self.peak_rate * min(warmth, 1.0, (1 - progress.fraction) / (1 - HOLD_SHARE))
        if progress.stalled_at is not None and (last := self.last_step(progress)):
            rate *= (last - progress.step) / (last - progress.stalled_at)
        return rate

    def intervals_ended(self, progress: Progress) -> int:
        return int(progress.fraction * self.intervals + 1e-9)

    def has_stalled(self, progress: Progress) -> bool:
        step, bleu = max(progress.bleu, key=lambda entry: entry[1])  # the first of equals
        since = sum(later > step for later, _ in progress.bleu)
        running = progress.stalled_at is None and progress.fraction < 1
        return self.stops_early and running and bleu >= LEAST_BLEU and since >= PATIENCE
