"""Creates a run: prepares its corpus, settles each setting that the user left open, and records them all."""

import shutil
import time
import uuid
from dataclasses import replace
from pathlib import Path
from typing import Any

from tfnmt.base import runtime
from tfnmt.base.console import note
from tfnmt.base.errors import UserError
from tfnmt.base.files import check_outputs, replacing
from tfnmt.base.records import Checksums, checksums_of, write_record
from tfnmt.config import auto
from tfnmt.config.resolve import Settings, marked
from tfnmt.data.corpus import Corpus
from tfnmt.data.facts import CorpusFacts, differ
from tfnmt.data.split import spread
from tfnmt.exporting.release import unseen_by
from tfnmt.formats.entries import Pair
from tfnmt.runs import checkpoints
from tfnmt.runs.corpora import new_corpus
from tfnmt.runs.folder import PARENT_VALIDATION, VALIDATION, Run
from tfnmt.runs.record import RunRecord
from tfnmt.training.distribute import Cluster
from tfnmt.training.request import Request
from tfnmt.training.schedule import EXPORT_COST, LEAST_TRAINING_SHARE
from tfnmt.training.speed import SpeedProbe

VALIDATION_SHARE = 0.04  # of a run's time, roughly
FEWEST_STEPS = 20


def create_run(request: Request, cluster: Cluster, started: float) -> Corpus:
    run, asked = request.run, request.settings
    parent = Run(Path(asked.data.init_from)) if asked.data.init_from else None
    if parent:
        parent.check_has_checkpoint()
    replays = request.given.get("replay_share") != 0
    corpus = new_corpus(asked, request.given.get("vocabulary_size"), replays, run.cache)

    precision = runtime.choose_precision(asked.training.precision)
    fixed = request.inherited | request.given | {"vocabulary_size": len(corpus.vocabulary), "precision": precision}
    load = auto.Workload(
        own_tokens=corpus.facts.target_tokens,
        background_tokens=corpus.background.target_tokens() if corpus.background else 0,
        replay_tokens=corpus.replay.target_tokens() if corpus.replay else 0,
        vocabulary_size=len(corpus.vocabulary),
        fine_tuning=parent is not None,
        corrections=corpus.facts.corrections,
    )
    tokens_a_minute = None
    if asked.training.minutes:
        with cluster.explaining_failures():
            load, tokens_a_minute = measure(fixed, load, corpus, cluster.replicas, started)
    fitted = auto.fitted(fixed, load)
    if parent and load.corrections:  # most batches are the parent's, and have come round as often as it allowed for
        fitted["dropout"] = parent.settings.model.dropout

    record = RunRecord(
        id=uuid.uuid4().hex,
        given=request.given,
        chosen=[name for name in fitted if name not in fixed],
        settings=Settings.of(fitted | fixed).values(),
        tokens_a_minute=tokens_a_minute,
        fingerprint=request.fingerprint,
        cache=corpus.key,
        data=with_languages_of(parent, corpus.facts) if parent else corpus.facts,
        checksums=write_files(request, corpus, parent),
    )
    run.create(record)
    return corpus


def measure(
    fixed: dict[str, Any], load: auto.Workload, corpus: Corpus, devices: int, started: float
) -> tuple[auto.Workload, float]:
    """For `--minutes`: the workload with what this machine can afford, and its tokens a minute."""
    standard = replace(load, affordable_tokens=auto.STANDARD_TOKENS)
    shape = auto.fitted(fixed, standard) | auto.widths(auto.STANDARD_TOKENS, fixed) | {"consistency": 0.0}
    settings = Settings.of(shape | fixed)
    probe, budget = SpeedProbe(settings, corpus), 60 * fixed["minutes"]

    device_batch = max(1, settings.training.batch_tokens // (devices if "batch_tokens" in fixed else 1))
    while True:  # a GPU does a larger batch in much the same time, so it is timed again at the batch that it earns
        speed = devices * probe.tokens_a_second(device_batch)
        spent = time.monotonic() - started
        left = budget - spent - (1 + EXPORT_COST) * probe.tracing_seconds
        seconds = max(left, LEAST_TRAINING_SHARE * budget) * (1 - VALIDATION_SHARE)
        load = replace(load, affordable_tokens=speed * seconds, devices=devices)
        batch_tokens = auto.fitted(fixed, load)["batch_tokens"]
        if batch_tokens // devices < 2 * device_batch:
            break
        device_batch = batch_tokens // devices

    if spent >= budget or seconds < FEWEST_STEPS * probe.step_seconds * min(1, batch_tokens / device_batch):
        enough = (budget - left + 10 * FEWEST_STEPS * probe.step_seconds) / 60
        raise UserError(
            f"--minutes {fixed['minutes']:g} is too short on this machine, where getting ready to train has taken "
            f"{spent:.0f} seconds. Give at least --minutes {int(enough) + 1}, or --steps for a short trial."
        )
    return load, round(60 * speed, -3)


def with_languages_of(parent: Run, facts: CorpusFacts) -> CorpusFacts:
    """Languages that the corpus does not name are the parent's."""
    if differ(parent.languages, facts.languages):
        note(f"Warning     This corpus has other languages than {parent.folder}, so the model may forget those.")
    source, target = parent.languages
    return replace(facts, source_lang=facts.source_lang or source, target_lang=facts.target_lang or target)


def parent_validation(parent: Run, corpus: Corpus) -> list[Pair]:
    """The pairs that will show what fine-tuning forgets. None are needed if it validates on them anyway,
    or moves to other languages."""
    pairs = parent.held_out
    is_same_domain = not corpus.facts.corrections and len(set(pairs) & set(corpus.validation)) > len(pairs) / 2
    if is_same_domain or differ(parent.languages, corpus.facts.languages):
        return []
    return spread(unseen_by(corpus.sources, pairs))


def write_files(request: Request, corpus: Corpus, parent: Run | None) -> Checksums:
    """Put into the run's folder the files that never change."""
    folder, data = request.run.folder, request.settings.data
    draft = folder / ".draft-files"  # apart at first, since only the vocabulary knows the names of its files
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        corpus.vocabulary.save(draft)
        write_record(draft / VALIDATION, corpus.validation)
        assert corpus.sources
        sources = corpus.sources
        if parent:
            if pairs := parent_validation(parent, corpus):
                write_record(draft / PARENT_VALIDATION, pairs)
            sources = sources | (parent.trained_sources or sources)
        sources.save(draft)
        checksums = checksums_of(draft)
        check_outputs([folder / name for name in checksums], map(Path, data.train + data.valid + data.background))
        for name in checksums:
            with replacing(folder / name) as place:
                (draft / name).rename(place)
    finally:
        shutil.rmtree(draft)
    return checksums


def settings_to_resume(run: Run, given: dict[str, Any]) -> Settings:
    """The recorded settings, with today's paths and those of `given` that are free to change."""
    values = run.record.settings | {name: given[name] for name in given.keys() & (marked("free") | marked("path"))}
    if values["precision"] == "auto":
        values["precision"] = run.record.settings["precision"]
    steps = run.checkpoint_steps()
    # Only float16 has a loss scale. Keras would drop the optimiser's whole state on a change to or from it.
    scaled = checkpoints.has_loss_scale(run, steps[-1]) if steps else None
    if values["precision"] == "auto":  # format 1 left it open
        native = runtime.choose_precision("auto")
        values["precision"] = "float16" if scaled else "float32" if steps and native == "float16" else native
    if steps and scaled != (values["precision"] == "float16"):
        raise UserError(f"{run.folder} cannot change to or from --precision float16 once it has begun.")
    return Settings.of(values)
