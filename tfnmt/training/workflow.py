"""A run from its files to its export: what `tfnmt.train` and the `fit` command both do."""

import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

import tensorflow as tf

from tfnmt.base.console import Heartbeat, note
from tfnmt.base.errors import UserError
from tfnmt.base.files import explaining_full_disk
from tfnmt.config.resolve import Settings
from tfnmt.data.corpus import Corpus
from tfnmt.exporting import model_card
from tfnmt.exporting.guard import Refused
from tfnmt.exporting.release import assess, has_chosen_ranking, release
from tfnmt.memory.building import read_memory
from tfnmt.runs import checkpoints
from tfnmt.runs.corpora import corpus_of
from tfnmt.runs.folder import Run
from tfnmt.runs.record import Outcome
from tfnmt.training import report
from tfnmt.training.callbacks.validation import BleuValidation
from tfnmt.training.distribute import Cluster
from tfnmt.training.planning import create_run, settings_to_resume
from tfnmt.training.request import Request
from tfnmt.training.trainer import Trainer


def train(train: Sequence[str | Path] | str | Path | None = None, *, export: bool = True, **settings: Any) -> Run:
    """Train a model and export it, or resume the run of this name, as `tfnmt fit` does.

    Args:
        train: The corpus's files or folders. None is the built-in synthetic corpus.
        export: False stops after training, and leaves the run unfinished.
        settings: Any other flag of `tfnmt fit`, such as `valid=[...]`, `name="en-de"` or `minutes=10`.

    Returns:
        The run, which `tfnmt.load` takes. Its `outcome` has the exported `version` and its `bleu`.
    """
    started = time.monotonic()
    if train is not None and not train:
        raise UserError("There is nothing to train on: the list of files is empty.")
    request = Request.of({"train": train, **settings})
    fulfil(request, started=started, export=export)
    return request.run


def fulfil(request: Request, *, started: float, export: bool = True, catch_signals: bool = False) -> Path | None:
    """Do what is left of the run, and return the version that it exported, if it did.

    Args:
        started: `time.monotonic()` when the work began, which `--minutes` counts from.
        catch_signals: Save a checkpoint on Ctrl-C and SIGTERM. Only a process's owner may ask for that.
    """
    run, cluster = request.run, Cluster()
    with (
        explaining_full_disk(run.folder.parent, request.base),
        run.locked() if cluster.is_chief else nullcontext(),
        Heartbeat("preparing the corpus", started) as heartbeat,
    ):
        if not request.has_work():
            return None
        report.surroundings(request)
        settings, corpus = open_run(request, cluster, started)
        report.plan(run, corpus)
        heartbeat.status = "building the model"
        trainer = Trainer(run, settings, corpus, cluster)
        trainer.train(started, heartbeat, catch_signals)
        heartbeat.status = "exporting"
        if not (export and cluster.is_chief):
            return None
        with tf.device("CPU"):  # as it will be served
            return conclude(run, settings, trainer.validation, request.base)


def open_run(request: Request, cluster: Cluster, started: float) -> tuple[Settings, Corpus]:
    """The settings and corpus of the run, which the chief creates if it is new."""
    run, corpus = request.run, None
    if cluster.is_chief and not run.exists():
        corpus = create_run(request, cluster, started)
    with cluster.explaining_failures():
        cluster.agree(0.0)  # the others wait, and then read what the chief wrote
    if not run.exists():
        raise UserError(f"This worker cannot see the chief's {run.folder}. Put --runs-dir on a shared disk.")
    settings = settings_to_resume(run, request.given)
    return settings, corpus or corpus_of(run, settings, run.cache)


def conclude(run: Run, settings: Settings, validation: BleuValidation, base: Path) -> Path:
    """Export the best weights under `base`, the folder of the model's versions, and mark the run finished."""
    step, translator = checkpoints.best_step(run), validation.translator
    checkpoints.load_weights(translator.models[0], run, step)
    note("")
    report.fine_tuning(run, step)
    memory = None
    if settings.data.keep_memory:
        reading = asdict(settings.reading) | dict(zip(("source_lang", "target_lang"), run.languages, strict=True))
        memory = read_memory(settings.data.train, **reading)
    new = assess([run], translator, not has_chosen_ranking(run.record.given), memory=memory)
    bleu, penalty = new.card.bleu or 0.0, new.translator.config.length_penalty
    note(f"Exporting step {step:,}, whose validation BLEU is {bleu:.2f} ({new.card.bleu_signature}).")

    def finish(version: int | None) -> None:
        tuned = {"length_penalty": penalty} if penalty != translator.config.length_penalty else {}
        run.finish(Outcome(step=step, bleu=bleu, version=version, tuned=tuned, calibration=new.card.calibration))

    try:  # a process that was killed just after publishing has left this very model there
        version = model_card.version_of(base, new.card) or release(new, base, owner=run)
    except Refused as refusal:
        finish(None)
        raise UserError(f"{refusal} Training is done, so go on with: tfnmt export {run.folder}") from refusal
    finish(int(version.name))
    report.ending(run, new, base)
    return version
