"""Runs to a model's next version: tune and score them as they will be served, compare, and publish."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any

from tfnmt.base.console import note
from tfnmt.data.trained_sources import TrainedSources
from tfnmt.exporting import model_card
from tfnmt.exporting.guard import ENOUGH_PAIRS, Candidate, check_replacement
from tfnmt.exporting.length_penalty import try_length_penalties
from tfnmt.exporting.model_card import Member, new_card
from tfnmt.exporting.saved_model import publish
from tfnmt.formats.entries import Pair
from tfnmt.inference.calibration import calibrate
from tfnmt.inference.graph_translator import GraphTranslator
from tfnmt.inference.validate import metric_for
from tfnmt.memory.lookup import Memory
from tfnmt.runs import checkpoints
from tfnmt.runs.folder import Run


def has_chosen_ranking(given: dict[str, Any]) -> bool:
    """Given either penalty, the user has chosen how to rank, and nothing is tuned."""
    return "length_penalty" in given or "coverage_penalty" in given


def assess(
    runs: Sequence[Run],
    translator: GraphTranslator,
    tune: bool,
    glossary: dict[str, str] | None = None,
    memory: Memory | None = None,
) -> Candidate:
    """Make ready for export the translator that holds these runs' best weights and this glossary.

    On the first run's validation set, this chooses the length penalty if `tune`, measures BLEU, and calibrates
    confidence. The memory joins only afterwards, so validation cannot find its references there.
    """
    first = runs[0]
    known = [sources for run in runs if (sources := run.trained_sources)]
    sources = reduce(or_, known) if known else None
    pairs = unseen_by(sources, first.held_out) if len(runs) > 1 else first.held_out
    metric = metric_for(pairs, first.settings.training.tokenize)
    own, chosen = try_length_penalties(translator, pairs, metric, tune)
    if chosen is not own:
        note(f"--length-penalty {chosen.penalty} raises validation BLEU from {own.bleu:.2f} to {chosen.bleu:.2f}.")
        config = replace(translator.config, length_penalty=chosen.penalty)
        translator = GraphTranslator(translator.models, translator.vocabulary, config, glossary)
    translator.calibration = calibrate(translator, pairs)
    translator.memory = memory
    card = replace(
        new_card(first.languages, translator.config),
        glossary_terms=len(glossary or ()),
        memory_entries=len(memory or ()),
        bleu=chosen.bleu,
        bleu_signature=metric.signature(),
        validation_set=hashlib.sha256(json.dumps(sorted(pairs)).encode()).hexdigest()[:20],
        calibration=translator.calibration,
        runs=[Member.of(run, checkpoints.best_step(run)) for run in runs],
    )
    return Candidate(translator, card, sources, pairs, chosen.translations, metric, first.folder.parent)


def unseen_by(sources: TrainedSources | None, pairs: list[Pair]) -> list[Pair]:
    """The pairs whose sources are not among these, unless that leaves too few to score on."""
    if not sources:
        return pairs
    seen = sources.contains(source for source, _ in pairs)
    unseen = [pair for pair, is_seen in zip(pairs, seen, strict=True) if not is_seen]
    return unseen if len(unseen) >= min(ENOUGH_PAIRS, len(pairs) / 2) else pairs


def release(new: Candidate, base: Path, force: bool = False, owner: Run | None = None) -> Path:
    """Add the next version under `base`, unless the live one is better or, with `owner`, from another run."""

    def guard() -> None:
        if owner:
            model_card.check_own(base, owner)
        for version in model_card.versions(base)[-1:]:
            check_replacement(version, new, force)

    version = publish(new.translator, new.card, base, guard, new.sources)
    if new.card.memory_entries:
        note(f"Memory      {new.card.memory_entries:,} entries are built in. Anyone with the export can read them.")
    return version
