"""Scores runs as they will be served, compares that with the live version, and publishes them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tfnmt import checkpoints
from tfnmt.console import note
from tfnmt.errors import UserError
from tfnmt.runs import Run
from tfnmt.serving import cards
from tfnmt.serving.local import translator_of
from tfnmt.serving.publishing import publish
from tfnmt.training.validation import metric_for, validate


def release(runs: Sequence[Run], search: dict[str, Any], glossary: dict[str, str], base: Path, force: bool) -> Path:
    members = [(run, checkpoints.best_of(run)[0]) for run in runs]
    translator = translator_of(runs, search, glossary)
    metric = metric_for(runs[0].validation, runs[0].settings.training.tokenize)
    bleu = validate(translator, runs[0].validation, metric)
    card = cards.describe(members, translator.config, bleu, metric.signature(), len(glossary))
    note(f"New model   validation BLEU {bleu:.2f} ({metric.signature()})")

    def compare() -> None:
        for version in cards.versions(base)[-1:]:
            live = cards.read_card(version)
            if "bleu" in live:
                other = "" if cards.is_comparable(live, card) else ", on another validation set"
                note(f"Version {version.name:<3} validation BLEU {live['bleu']:.2f}{other}")
            if not force and (reason := cards.objection(live, card)):
                raise UserError(f"{version} stays live: {reason}. To replace it all the same, add --force.")

    return publish(translator, card, base, compare)
