"""A run folder: settings, vocabulary, validation set, checkpoints and logs. It holds no code and no
paths of its own, so it can be moved, and opened without trusting its author."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tfnmt.base.errors import UserError
from tfnmt.base.files import read_json, write_json
from tfnmt.config.resolve import Settings
from tfnmt.config.schema import flag
from tfnmt.config.search import SearchConfig

RUN_FORMAT = 1
# These may change between one sitting of a run and the next.
FREE_SETTINGS = {
    "train",
    "valid",
    "init_from",
    "vocabulary_from",
    "checkpoint_seconds",
    "precision",
    "accumulation",
}


@dataclass
class Run:
    folder: Path

    def exists(self) -> bool:
        return (self.folder / "run.json").is_file()

    def check_readable(self) -> None:
        if not self.exists():
            raise UserError(f"{self.folder} is not a run folder: it has no run.json.")
        if (version := read_json(self.folder / "run.json")["format"]) > RUN_FORMAT:
            raise UserError(f"{self.folder} has format {version}, from a newer tfnmt. Upgrade to open it.")

    @cached_property
    def record(self) -> dict[str, Any]:
        self.check_readable()
        return read_json(self.folder / "run.json")

    @property
    def settings(self) -> Settings:
        return Settings.of(self.record["settings"])

    @property
    def search(self) -> SearchConfig:
        """The search settings, with any that were tuned when training ended."""
        tuned = read_json(self.folder / "finished.json").get("tuned", {}) if self.is_finished() else {}
        return replace(self.settings.search, **tuned)

    @property
    def languages(self) -> tuple[str | None, str | None]:
        return self.record["data"]["source_lang"], self.record["data"]["target_lang"]

    @property
    def validation(self) -> list[tuple[str, str]]:
        return [(source, target) for source, target in read_json(self.folder / "validation.json")]

    def create(self, validation: list, **record: Any) -> None:
        write_json(self.folder / "validation.json", validation)
        write_json(self.folder / "run.json", {"format": RUN_FORMAT} | record)  # last: it makes the folder a run

    def is_finished(self) -> bool:
        return (self.folder / "finished.json").exists()

    def finish(self, **result: Any) -> None:
        write_json(self.folder / "finished.json", result)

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

    def check_same(self, given: dict[str, Any], fingerprint: list) -> None:
        """Refuse to go on with other data or settings than the run began with."""
        before, used = self.record["given"], self.record["settings"]
        differences = [
            f"the {name} data differs"
            for name, old, new in zip(("training", "validation"), self.record["fingerprint"], fingerprint, strict=True)
            if old != new
        ]
        for name in sorted((before.keys() | given.keys()) - FREE_SETTINGS):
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
        names = (re.fullmatch(r"(\d+)\.weights\.h5", path.name) for path in self.folder.glob("checkpoints/*"))
        return sorted(int(name[1]) for name in names if name)
