"""Runs, opened as a translator."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tfnmt.base.errors import UserError
from tfnmt.inference.graph_translator import GraphTranslator
from tfnmt.runs import checkpoints
from tfnmt.runs.folder import Run


def translator_of(
    runs: Sequence[Run], search: dict[str, Any], glossary: dict[str, str] | None = None
) -> GraphTranslator:
    """The runs' best weights as one model, with the first one's search settings unless `search` has others."""
    first = runs[0]
    vocabulary = checkpoints.load_vocabulary(first)
    for run in runs[1:]:
        if checkpoints.load_vocabulary(run).pieces != vocabulary.pieces or run.languages != first.languages:
            raise UserError(
                f"{first.folder} and {run.folder} differ in vocabulary or languages, so they cannot be one "
                f"model. Fit the second with --vocabulary-from {first.folder}."
            )
    models = [checkpoints.load_best(run) for run in runs]
    calibration = first.outcome.calibration if first.outcome and len(runs) == 1 else None
    return GraphTranslator(models, vocabulary, replace(first.search, **search), glossary, calibration=calibration)
