"""Lines in windows: large ones from a file, and each line by itself from someone typing."""

import queue
import threading
from collections.abc import Iterable, Iterator

WINDOW_LINES = 1024


def windows(lines: Iterable[str]) -> Iterator[list[str]]:
    """Whatever has arrived, up to a limit. An error in reading is raised after the lines before it."""
    waiting: queue.Queue[str | Exception | None] = queue.Queue(WINDOW_LINES)

    def read() -> None:
        try:
            for line in lines:
                waiting.put(line)
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        window, item = [], waiting.get()
        while isinstance(item, str):
            window.append(item)
            if len(window) == WINDOW_LINES:
                break
            try:
                item = waiting.get(timeout=0.002)
            except queue.Empty:
                break
        if window:
            yield window
        if isinstance(item, Exception):
            raise item
        if item is None:
            return
