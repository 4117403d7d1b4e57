"""One checkpoint is one file: Keras's weights and optimiser state, with the run's progress beside them."""

import json
from dataclasses import asdict, dataclass, field

import h5py

from tfnmt.base.errors import UserError
from tfnmt.base.files import replacing
from tfnmt.model.seq2seq import Seq2Seq
from tfnmt.runs.folder import Run
from tfnmt.text.vocabulary import Vocabulary


@dataclass
class Progress:
    """All that a run needs, besides the weights and the optimiser, to go on exactly where it stopped."""

    step: int = 0
    seconds: float = 0.0  # wall time, summed over sittings
    fraction: float = 0.0  # of the schedule
    interval: int = 0  # validation intervals ended, which are Keras's epochs
    bleu: list[tuple[int, float]] = field(default_factory=list)  # step and score of each validation
    skipped: int = 0  # steps whose gradient was not finite
    skipped_in_a_row: int = 0
    stalled_at: int | None = None  # the step at which early stopping began its decay

    def __post_init__(self) -> None:
        self.bleu = [(step, score) for step, score in self.bleu]  # JSON has no tuples

    def best(self) -> tuple[int, float]:
        """The later of two equal scores wins."""
        return max(self.bleu, key=lambda entry: (entry[1], entry[0]), default=(self.step, 0.0))


def save(run: Run, model: Seq2Seq, progress: Progress) -> None:
    """Write a checkpoint, and only then drop all others but the best."""
    path = run.checkpoint(progress.step)
    path.parent.mkdir(exist_ok=True)
    with replacing(path) as draft:
        model.save_weights(draft)
        with h5py.File(draft, "a") as file:
            file["progress"] = json.dumps(asdict(progress))
    for other in set(path.parent.iterdir()) - {path, run.checkpoint(progress.best()[0])}:
        other.unlink()


def latest_progress(run: Run) -> Progress | None:
    if not (steps := run.checkpoint_steps()):
        return None
    try:
        with h5py.File(run.checkpoint(steps[-1])) as file:
            return Progress(**json.loads(file["progress"][()]))
    except (OSError, KeyError) as error:
        raise UserError(f"{run.checkpoint(steps[-1])} is damaged. Delete it to go back to an earlier one.") from error


def best_of(run: Run) -> tuple[int, float]:
    if not (progress := latest_progress(run)):
        raise UserError(f"{run.folder} has no checkpoint yet. Run its fit command again to go on.")
    return progress.best()


def load_vocabulary(run: Run) -> Vocabulary:
    run.check_readable()
    return Vocabulary.load(run.folder)


def load_best(run: Run) -> Seq2Seq:
    model = Seq2Seq.portable(run.settings.model)
    model.load_weights(run.checkpoint(best_of(run)[0]))
    return model
