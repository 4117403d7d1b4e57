"""What the cases share."""

import itertools
import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfnmt.formats.entries import Pair
from tfnmt.runs.folder import Run

Work = Callable[[], Any]  # what is timed
Cases = Iterator[tuple[str, Callable[[int], Work | None]]]  # each makes its work for a scale, or has none there


@dataclass
class Bench:
    run: Run
    corpus: list[Pair]
    folder: Path
    cleanup: ExitStack

    def pairs(self, count: int) -> list[Pair]:
        return list(itertools.islice(itertools.cycle(self.corpus), count))

    def sources(self, count: int) -> list[str]:
        return [source for source, _ in self.pairs(count)]

    def write(self, name: str, lines: Iterable[str]) -> Path:
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
        return self.folder / name

    def aligned(self, count: int) -> list[Path]:
        sides = zip(("pairs.source", "pairs.target"), zip(*self.pairs(count), strict=True), strict=True)
        return [self.write(name, side) for name, side in sides]


def megabytes(field: str, process: int | str = "self") -> int:
    """A process's memory now (VmRSS), or at its peak (VmHWM)."""
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) // 1024


def reset_peak(process: int | str = "self") -> None:
    Path(f"/proc/{process}/clear_refs").write_text("5")


def python(*arguments: Any, status: int = 0) -> Work:
    """Run Python with these arguments, and return its peak memory in MB."""

    def work() -> int:
        # GNU time in between keeps this process's own memory out of the child's peak.
        line = ["/usr/bin/time", "--format=\n%M", sys.executable, *map(str, arguments)]
        result = subprocess.run(line, capture_output=True, text=True)
        if result.returncode != status:
            raise RuntimeError(result.stderr)
        return int(result.stderr.split()[-1]) // 1024

    return work
