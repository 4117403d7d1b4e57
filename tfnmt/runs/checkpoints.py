"""One checkpoint is one file: Keras's weights and optimiser state, the weights' average, the run's progress, and
last a checksum."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

import h5py
import numpy as np

from tfnmt.base.console import note
from tfnmt.base.files import replacing
from tfnmt.base.records import UNREADABLE, Damaged, as_record
from tfnmt.model.seq2seq import Seq2Seq
from tfnmt.runs.folder import Run
from tfnmt.text.vocabulary import Vocabulary

SEAL = b"\ntfnmt sha256 "  # with the digest of all before it; HDF5 ignores what follows its own end
ADVICE = "Restore it from a copy, or delete it to go back to any other checkpoint."


@dataclass
class Progress:
    """All that a run needs, besides the weights and the optimiser, to go on exactly where it stopped."""

    step: int = 0
    seconds: float = 0.0  # wall time, summed over resumes
    start_up_seconds: float = 0.0  # of those, until the first step had ended
    fraction: float = 0.0  # of the schedule
    interval: int = 0  # validation intervals ended, which are Keras's epochs
    bleu: list[tuple[int, float]] = field(default_factory=list)  # step and score of each validation
    parent_bleu: list[tuple[int, float]] = field(default_factory=list)  # in fine-tuning, on the parent's pairs
    forgetful: list[int] = field(default_factory=list)  # steps that lost too much there to count as best
    skipped: int = 0  # steps whose gradient was not finite
    skipped_in_a_row: int = 0
    stalled_at: int | None = None  # the step at which early stopping began its decay
    background_until: int | None = None  # the step from which the run trains without its background

    def best(self) -> tuple[int, float]:
        """The step and its BLEU. The later of two equal scores wins."""
        candidates = [entry for entry in self.bleu if entry[0] not in self.forgetful]
        return max(candidates, key=lambda entry: (entry[1], entry[0]), default=(self.step, 0.0))


def save(run: Run, model: Seq2Seq, progress: Progress, average: Sequence[np.ndarray] = ()) -> None:
    """Write a checkpoint, and only then drop the run's others, but for the best."""
    path = run.checkpoint(progress.step)
    path.parent.mkdir(exist_ok=True)
    for abandoned in path.parent.glob(".draft-*.weights.h5"):
        abandoned.unlink()
    with replacing(path) as draft:
        model.save_weights(draft)
        with h5py.File(draft, "a") as file:
            file["progress"] = json.dumps(asdict(progress))
            for number, weight in enumerate(average):
                file[f"average/{number}"] = weight
        with draft.open("r+b") as file:
            file.write(SEAL + hashlib.file_digest(file, "sha256").digest())
    for step in set(run.checkpoint_steps()) - {progress.step, progress.best()[0]}:
        run.checkpoint(step).unlink()


def verified(run: Run, step: int) -> Path:
    """The checkpoint's path, if it is as it was written. A run of format 1 may have some with no checksum."""
    path = run.checkpoint(step)
    content = memoryview(path.read_bytes())
    body, seal, digest = content[: -32 - len(SEAL)], content[-32 - len(SEAL) : -32], content[-32:]
    if seal != SEAL and run.record.format == 1:
        return path
    if seal != SEAL or digest != hashlib.sha256(body).digest():
        raise Damaged(path, "it has changed since it was written", ADVICE)
    return path


@contextmanager
def opened(run: Run, step: int) -> Iterator[h5py.File]:
    path = verified(run, step)
    try:
        with h5py.File(path) as file:
            yield file
    except (OSError, *UNREADABLE) as error:
        raise Damaged(path, str(error).splitlines()[0], ADVICE) from error


def latest_progress(run: Run) -> Progress | None:
    if not (steps := run.checkpoint_steps()):
        return None
    with opened(run, steps[-1]) as file:
        return as_record(json.loads(file["progress"][()]), Progress, run.checkpoint(steps[-1]))


def has_loss_scale(run: Run, step: int) -> bool:
    """Whether the checkpoint is of training in float16, whose optimiser Keras wraps in another."""
    with opened(run, step) as file:
        return "optimizer/inner_optimizer" in file


def resume(model: Seq2Seq, run: Run, step: int) -> list[np.ndarray]:
    """Put the model back where training stood, and return the average of its weights: themselves, if none was kept."""
    with opened(run, step) as file:
        model.load_weights(run.checkpoint(step))
        if "average" not in file:
            return model.get_weights()
        return [file[f"average/{number}"][()] for number in range(len(model.weights))]


def load_weights(model: Seq2Seq, run: Run, step: int) -> None:
    """Give the model the weights that translate."""
    model.set_weights(resume(model, run, step))


def best_step(run: Run) -> int:
    """The step of the best checkpoint, or of the latest if the best has been deleted."""
    run.check_has_checkpoint()
    progress = latest_progress(run)
    assert progress
    step, _ = progress.best()
    if step in run.checkpoint_steps():
        return step
    note(f"Warning     {run.checkpoint(step)}, which was the best, is gone. Step {progress.step:,} takes its place.")
    return progress.step


def load_best(run: Run) -> Seq2Seq:
    model = Seq2Seq.portable(run.settings.model)
    load_weights(model, run, best_step(run))
    return model


def load_vocabulary(run: Run) -> Vocabulary:
    size = run.settings.model.vocabulary_size
    try:  # format 1 has no checksums, so damage may show only here
        vocabulary = Vocabulary.load(run.folder)
        if len(vocabulary) != size:
            raise ValueError(f"it has {len(vocabulary)} tokens, not {size}")
    except UNREADABLE as error:
        raise Damaged(run.folder, f"its vocabulary cannot be read ({error})") from error
    return vocabulary
