"""A run folder: settings, vocabulary, validation set, checkpoints and logs. It holds no code and no
paths of its own, so it can be moved, and opened without trusting its author."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tfnmt.base.errors import UserError
from tfnmt.base.records import read_record, verify, write_record
from tfnmt.config.resolve import Settings, marked
from tfnmt.config.schema import flag
from tfnmt.config.search import SearchConfig
from tfnmt.data.fingerprint import Fingerprint
from tfnmt.data.trained_sources import TrainedSources
from tfnmt.formats.entries import Pair
from tfnmt.runs.record import Outcome, RunRecord, read_run_record

RECORD, OUTCOME = "run.json", "finished.json"
VALIDATION, PARENT_VALIDATION = "validation.json", "parent_validation.json"


@dataclass
class Run:
    """What `tfnmt.train` returns. It stands for its folder wherever a path is taken."""

    folder: Path

    def __fspath__(self) -> str:
        return str(self.folder)

    def exists(self) -> bool:
        return (self.folder / RECORD).is_file()

    @cached_property
    def record(self) -> RunRecord:
        """Reading it checks the files that it lists."""
        if not self.exists():
            raise UserError(f"{self.folder} is not a run folder: it has no {RECORD}.")
        record = read_run_record(self.folder / RECORD)
        verify(self.folder, record.checksums)
        return record

    @property
    def outcome(self) -> Outcome | None:
        """None until the run is finished."""
        return read_record(self.folder / OUTCOME, Outcome) if (self.folder / OUTCOME).exists() else None

    @property
    def settings(self) -> Settings:
        return Settings.of(self.record.settings)

    @property
    def search(self) -> SearchConfig:
        """The search settings, with any that were tuned when training ended."""
        return replace(self.settings.search, **(self.outcome.tuned if self.outcome else {}))

    @property
    def languages(self) -> tuple[str | None, str | None]:
        return self.record.data.languages

    @property
    def cache(self) -> Path:
        """Where the runs of this one's folder keep their prepared corpora."""
        return self.folder.parent / ".cache"

    @property
    def trained_sources(self) -> TrainedSources | None:
        return TrainedSources.of_model(self.folder)

    @property
    def validation(self) -> list[Pair]:
        return read_record(self.folder / VALIDATION, list[Pair])

    @property
    def parent_validation(self) -> list[Pair]:
        """Of a fine-tuned run: pairs that show what it has forgotten."""
        path = self.folder / PARENT_VALIDATION
        return read_record(path, list[Pair]) if path.exists() else []

    @property
    def held_out(self) -> list[Pair]:
        """The pairs that the run is judged on when it ends: those of its own domain and of its parent's."""
        own = [] if self.record.data.corrections else self.validation
        return list(dict.fromkeys(own + self.parent_validation)) if self.parent_validation else self.validation

    def create(self, record: RunRecord) -> None:
        """Call it last: the record makes the folder a run."""
        write_record(self.folder / RECORD, record)

    def finish(self, outcome: Outcome) -> None:
        write_record(self.folder / OUTCOME, outcome)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The operating system drops the lock when its holder dies."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.folder / ".lock").acquire(blocking=False)
        except Timeout:
            raise UserError(f"Another fit is running in {self.folder}. Wait for it, or use another --name.") from None
        with held:
            try:
                yield
            finally:
                if [path.name for path in self.folder.iterdir()] == [".lock"]:  # refused before it began
                    shutil.rmtree(self.folder)

    def check_same(self, given: dict[str, Any], fingerprint: Fingerprint) -> None:
        """Refuse to go on with other data or settings than the run began with."""
        before, used = self.record.given, self.record.settings
        differences = [
            f"the {name} data differs"
            for name, files in asdict(fingerprint).items()
            if files != getattr(self.record.fingerprint, name)
        ]
        for name in sorted((before.keys() | given.keys()) - marked("free") - marked("path")):
            if name not in given:
                differences.append(f"{flag(name)} was {before[name]}, and is not given now")
            elif given[name] not in (before.get(name), used.get(name)):
                differences.append(f"{flag(name)} was {used.get(name)}, and is now {given[name]}")
        if bool(before.get("init_from")) != bool(given.get("init_from")):
            differences.append("--init-from differs")
        if differences:
            raise UserError(
                f"{self.folder} holds a different run: {'; '.join(differences)}. Use another --name, "
                f"with --init-from {self.folder} to train its model further."
            )

    def checkpoint(self, step: int) -> Path:
        return self.folder / "checkpoints" / f"{step}.weights.h5"

    def checkpoint_steps(self) -> list[int]:
        files = (path for path in self.folder.glob("checkpoints/*") if path.is_file())
        names = (re.fullmatch(r"(0|[1-9][0-9]*)\.weights\.h5", path.name) for path in files)
        return sorted(int(name[1]) for name in names if name)

    def check_has_checkpoint(self) -> None:
        if self.checkpoint_steps():
            return
        if self.outcome:
            raise UserError(
                f"{self.folder} is finished, but its checkpoints are gone. Restore them from a copy, or train "
                "again under another --name. Its exports do not need them."
            )
        raise UserError(f"{self.folder} has no checkpoint yet. Run its fit command again to go on.")
