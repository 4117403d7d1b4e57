"""Keeps the highest loadable version of each model live."""

import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tfnmt.base.console import note
from tfnmt.exporting.model_card import read_card, versions
from tfnmt.exporting.session import LoadedExport

POLL_SECONDS = 1.0


class Served(NamedTuple):
    model: Any  # a LoadedExport, or in a gateway a RemoteModel
    source_lang: str | None
    target_lang: str | None


@dataclass(frozen=True)
class Failure:
    message: str
    contents: tuple  # a version that is still being copied changes, and is then tried again


def contents_of(version: Path) -> tuple:
    return tuple((path, path.stat().st_size, path.stat().st_mtime_ns) for path in sorted(version.rglob("*")))


class Registry:
    """`root` is a folder of models, or one model's own folder."""

    def __init__(self, root: Path) -> None:
        self.root = root
        # Requests hold the export that they began with, so a replaced one is freed when the last is done.
        self.live: dict[str, Served] = {}
        self.failures: dict[Path, Failure] = {}

    def bases(self) -> list[Path]:
        return [self.root.resolve()] if versions(self.root) else sorted(filter(versions, self.root.glob("*")))

    def refresh(self) -> None:
        for base in self.bases():
            for version in reversed(versions(base)):
                live = self.live.get(base.name)
                if (live and live.model.version == version) or self.load(base.name, version):
                    break

    def load(self, name: str, version: Path) -> bool:
        contents = contents_of(version)
        if version in self.failures and self.failures[version].contents == contents:
            return False
        try:
            card = read_card(version)
            export = LoadedExport(version, for_server=True)
            export.warm_up()
        except Exception as error:  # whatever is wrong with it, the old version must go on serving
            self.failures = self.failures | {version: Failure(str(error), contents)}
            note(f"Version {version.name} of {name} did not load: {error}")
            return False
        self.failures = {path: failure for path, failure in self.failures.items() if path != version}
        self.live = self.live | {name: Served(export, *(card.languages if card else (None, None)))}
        note(f"Serving version {version.name} of {name}.")
        return True

    def watch(self) -> None:
        def poll() -> None:
            while True:
                time.sleep(POLL_SECONDS)
                try:
                    self.refresh()
                except OSError as error:  # a folder went away while it was being read
                    note(f"Could not look for new versions: {error}")

        threading.Thread(target=poll, daemon=True).start()
