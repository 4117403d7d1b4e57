"""A test set, and each system's translations of it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tfnmt.base.errors import UserError
from tfnmt.client.loading import find_version
from tfnmt.client.translator import Translator
from tfnmt.data.trained_sources import TrainedSources
from tfnmt.formats.lines import read_lines
from tfnmt.formats.pairs import PairReader
from tfnmt.inference.results import Draft
from tfnmt.runs.folder import Run


class TestSet(NamedTuple):
    """Every list has an item for each string."""

    references: list[list[str]]  # one list for each reference
    files: list[Path]
    sources: list[str] | None
    contexts: list[str] | None = None  # these two choose among a memory's entries
    forms: list[int | None] | None = None


class System(NamedTuple):
    name: str
    translations: list[str]
    translator: Translator | None = None
    drafts: list[Draft] | None = None  # if it used a memory
    trained_on: np.ndarray | None = None  # a flag for each string, if the model has a record of its sources


def read_records(paths: Sequence[Path], **reading: Any) -> TestSet:
    """From files and folders that hold both sides."""
    sources, targets, contexts, forms, files = map(list, zip(*PairReader(paths, **reading).records(), strict=True))
    return TestSet([targets], files, sources, contexts, forms)


def read_aligned(source: Path | None, references: Sequence[Path], encoding: str) -> TestSet:
    first = list(read_lines(references[0], encoding))
    if not first:
        raise UserError(f"{references[0]} is empty.")
    test = TestSet([first], [references[0]] * len(first), None)
    others = [lines_beside(test, path, encoding) for path in references[1:]]
    return TestSet([first, *others], test.files, lines_beside(test, source, encoding) if source else None)


def lines_beside(test: TestSet, path: Path, encoding: str) -> list[str]:
    """A file's lines, which must be one for each string of `test`."""
    lines = list(read_lines(path, encoding))
    if len(lines) != len(test.files):
        name = test.files[0] if len(set(test.files)) == 1 else "The test set"
        raise UserError(
            f"{name} has {len(test.files)} sentences but {path} has {len(lines)}. They must match line for line."
        )
    return lines


def translated_by(model: str, translator: Translator, test: TestSet) -> System:
    """`translator` is `model`, loaded."""
    sources = test.sources or []
    trained = trained_sources(model)
    trained_on = trained.contains(sources) if trained else None
    if not translator.has_memory:
        return System(model, translator.translate(sources), translator, None, trained_on)
    drafts = translator.drafts(sources, test.contexts, test.forms)
    return System(model, [draft.translation for draft in drafts], translator, drafts, trained_on)


def trained_sources(model: str) -> TrainedSources | None:
    if model.startswith("grpc://"):
        return None
    folder = Path(model)
    return TrainedSources.of_model(folder if Run(folder).exists() else find_version(folder))
