"""What a run stores about itself, and how the records of older formats are read."""

from dataclasses import MISSING, dataclass, field
from pathlib import Path
from typing import Any

from tfnmt.base.records import Checksums, as_record, read_versioned
from tfnmt.config.resolve import DECLARED
from tfnmt.data.facts import CorpusFacts
from tfnmt.data.fingerprint import Fingerprint

RUN_FORMAT = 2


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    """run.json, which is written once, when the run is created."""

    format: int = RUN_FORMAT
    id: str
    given: dict[str, Any]  # the user's own settings
    chosen: list[str]  # the names of those that were fitted
    settings: dict[str, Any]  # all of them; `Run.settings` has them typed
    tokens_a_minute: float | None = None  # as measured, for --minutes
    fingerprint: Fingerprint
    cache: str  # the corpus's key there
    data: CorpusFacts
    checksums: Checksums = field(default_factory=dict)  # of the files beside it; format 1 has none


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """finished.json, which is written after the export."""

    step: int
    bleu: float
    version: int | None  # None if a better version was live
    tuned: dict[str, Any] = field(default_factory=dict)  # search settings
    calibration: dict[str, float] | None = None  # of confidence


def read_run_record(path: Path) -> RunRecord:
    stored = read_versioned(path, RUN_FORMAT)
    record = as_record(from_format_1(stored) if stored["format"] == 1 else stored, RunRecord, path)
    # A setting that is newer than the run gets the value that the run had without it, not today's default.
    for name, declared in DECLARED.items():
        if declared.metadata["before"] is not MISSING:
            record.settings.setdefault(name, declared.metadata["before"])
    return record


def from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """In memory only, and `format` stays 1, which says that the run's files may lack checksums.
    Weights and vocabularies of format 1 are read by their own classes."""
    files: list[Any] = [*stored.get("fingerprint", ()), []]
    fingerprint = dict(zip(("training", "validation", "background"), files, strict=False))
    given = dict(stored.get("given", {}))
    if given.get("init_from"):
        given.pop("decoder_size", None)  # --hidden-size implied it, and it can only have been the parent's
    return stored | {"fingerprint": fingerprint, "given": given}
