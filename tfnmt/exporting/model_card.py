"""A model's numbered versions, and the card in each that says how it was made and how it scored."""

import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tfnmt.base.errors import UserError
from tfnmt.base.records import Checksums, as_record, read_versioned, verify
from tfnmt.config.resolve import marked
from tfnmt.config.search import SearchConfig
from tfnmt.data.facts import CorpusFacts
from tfnmt.runs.folder import Run

EXPORT_FORMAT = 2
CARD = Path("assets.extra/model_card.json")


@dataclass(frozen=True, kw_only=True)
class Member:
    """A run whose weights are in an export."""

    name: str
    id: str
    step: int
    data: CorpusFacts
    settings: dict[str, Any]  # without those that name local files

    @classmethod
    def of(cls, run: Run, step: int) -> Member:
        settings = {name: value for name, value in run.record.settings.items() if name not in marked("path")}
        return cls(name=run.folder.resolve().name, id=run.record.id, step=step, data=run.record.data, settings=settings)


@dataclass(frozen=True, kw_only=True)
class ModelCard:
    """Format 1 lacks only fields whose defaults were true of it."""

    format: int = EXPORT_FORMAT
    source_lang: str | None
    target_lang: str | None
    search: dict[str, Any]
    glossary_terms: int = 0
    memory_entries: int = 0  # whole sentences with their translations, which anyone with the export can read
    bleu: float | None = None  # without the memory
    bleu_signature: str | None = None
    validation_set: str | None = None  # a digest of the pairs that `bleu` is of
    calibration: dict[str, float] | None = None  # of confidence
    runs: list[Member] = field(default_factory=list)
    checksums: Checksums = field(default_factory=dict)

    @property
    def languages(self) -> tuple[str | None, str | None]:
        return self.source_lang, self.target_lang

    def contents(self) -> tuple:
        weights = [(member.id, member.step) for member in self.runs]
        return self.format, weights, self.search, self.glossary_terms, self.memory_entries


def new_card(languages: tuple[str | None, str | None], search: SearchConfig) -> ModelCard:
    return ModelCard(source_lang=languages[0], target_lang=languages[1], search=asdict(search))


def versions(base: Path) -> list[Path]:
    """Oldest first. As in TF Serving, any folder whose name is a number is a version."""
    found = (path for path in base.glob("*") if re.fullmatch("[0-9]+", path.name) and path.is_dir())
    return sorted(found, key=lambda path: int(path.name))


def read_card(version: Path, check_files: bool = True) -> ModelCard | None:
    """None for a version that something else exported. Raises UserError if the version is damaged."""
    if not (version / CARD).exists():
        return None
    card = as_record(read_versioned(version / CARD, EXPORT_FORMAT), ModelCard, version / CARD)
    if check_files:
        verify(version, card.checksums)
    return card


def version_of(base: Path, card: ModelCard) -> Path | None:
    """The newest version, if it has the weights, glossary and memory that this card describes."""
    for version in versions(base)[-1:]:
        live = read_card(version, check_files=False)
        if live and live.contents() == card.contents():
            return version
    return None


def check_own(base: Path, run: Run) -> None:
    """A server puts the highest version live by itself, so `fit` never adds to another run's model."""
    for version in versions(base):
        card = read_card(version, check_files=False)
        if not card or not run.exists() or [member.id for member in card.runs] != [run.record.id]:
            raise UserError(
                f"{base} holds a model from another run, and a new version there would go live. Fit under "
                f"another --name, then: tfnmt export {run.folder.parent}/NEW --name {base.name}"
            )
