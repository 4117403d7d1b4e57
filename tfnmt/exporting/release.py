"""Scores runs as they will be served, compares that with the live version, and publishes them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tfnmt.base.console import note
from tfnmt.base.errors import UserError
from tfnmt.exporting import model_card
from tfnmt.exporting.saved_model import publish
from tfnmt.inference.validate import metric_for, validate
from tfnmt.runs import checkpoints
from tfnmt.runs.folder import Run
from tfnmt.runs.restore import translator_of


def release(runs: Sequence[Run], search: dict[str, Any], glossary: dict[str, str], base: Path, force: bool) -> Path:
    members = [(run, checkpoints.best_of(run)[0]) for run in runs]
    translator = translator_of(runs, search, glossary)
    metric = metric_for(runs[0].validation, runs[0].settings.training.tokenize)
    bleu = validate(translator, runs[0].validation, metric)
    card = model_card.describe(members, translator.config, bleu, metric.signature(), len(glossary))
    note(f"New model   validation BLEU {bleu:.2f} ({metric.signature()})")

    def compare() -> None:
        for version in model_card.versions(base)[-1:]:
            live = model_card.read_card(version)
            if "bleu" in live:
                other = "" if model_card.is_comparable(live, card) else ", on another validation set"
                note(f"Version {version.name:<3} validation BLEU {live['bleu']:.2f}{other}")
            if not force and (reason := model_card.objection(live, card)):
                raise UserError(f"{version} stays live: {reason}. To replace it all the same, add --force.")

    return publish(translator, card, base, compare)
