"""Notes for people, on standard error."""

import re
import sys
import threading
import time
from typing import Self

from tqdm import tqdm

CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
HEARTBEAT_SECONDS = 45.0


def note(message: str) -> None:
    """Print above any progress bar. Users' text may be in it, so nothing in it may steer the terminal."""
    tqdm.write(CONTROL.sub("\ufffd", message), file=sys.stderr)


def duration(seconds: float) -> str:
    return tqdm.format_interval(max(0, round(seconds)))


class Heartbeat:
    """While it is open, a log gets a line with `status` at a steady pace. A terminal has its progress bar instead."""

    def __init__(self, status: str, started: float) -> None:
        self.status, self.started = status, started
        self.closed = threading.Event()
        self.thread = threading.Thread(target=self.beat, daemon=True)

    def beat(self) -> None:
        while not sys.stderr.isatty() and not self.closed.wait(HEARTBEAT_SECONDS):
            note(f"{duration(time.monotonic() - self.started):>8}  {self.status}")

    def __enter__(self) -> Self:
        self.thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.closed.set()
        self.thread.join()
