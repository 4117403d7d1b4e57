"""Plain text, translated as it arrives: large windows of a file, and each line by itself from someone typing."""

import argparse
import gzip
import json
import queue
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from tqdm import tqdm

from tfnmt.base.errors import UserError
from tfnmt.base.files import replacing
from tfnmt.client.batching import RowTooLong
from tfnmt.client.translator import Translator
from tfnmt.formats.lines import read_lines
from tfnmt.formats.names import is_gzipped
from tfnmt.inference import heatmaps
from tfnmt.inference.alignment import align, pharaoh
from tfnmt.inference.results import Detail
from tfnmt.pretranslation import plain_text

WINDOW_LINES = 1024
HEAT_MAPS = 50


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


@contextmanager
def opened(path: Path | None) -> Iterator[TextIO]:
    if path is None:
        yield sys.stdout
        return
    with (
        replacing(path) as draft,
        (gzip.open if is_gzipped(path) else open)(draft, "wt", encoding="utf-8", newline="\n") as file,
    ):
        yield file


def progress_bar(source: Path | None, output: Path | None, encoding: str) -> tqdm:
    # A bar would get in the way of someone typing, or reading the output as it comes.
    quiet = (not source and sys.stdin.isatty()) or (not output and sys.stdout.isatty())
    countable = not quiet and sys.stderr.isatty() and source and source.is_file()
    total = sum(1 for _ in read_lines(source, encoding)) if countable else None
    return tqdm(total=total, unit=" lines", disable=quiet or None, leave=False)


def translate_lines(translator: Translator, arguments: argparse.Namespace, encoding: str) -> None:
    """Write one line for each line that is read."""
    sources = plain_text.checked(read_lines(arguments.input, encoding), arguments.input or "The input")
    done, maps = 0, list[str]()
    with opened(arguments.output) as output, progress_bar(arguments.input, arguments.output, encoding) as bar:
        for window in windows(sources):
            try:
                lines = translate_window(translator, window, done + 1, arguments, maps)
            except RowTooLong as error:
                raise RowTooLong(done + error.index, error.size, "Line") from None
            # An entry of the memory may hold a line break that its source does not.
            output.write("".join(line.replace("\n", " ") + "\n" for line in lines))
            output.flush()
            done += len(window)
            bar.update(len(window))
    if arguments.heat_maps:
        with opened(arguments.heat_maps) as page:
            page.write(heatmaps.page("Attention", "\n".join(maps)))


def translate_window(
    translator: Translator, window: list[str], first: int, arguments: argparse.Namespace, maps: list[str]
) -> list[str]:
    """The output for lines numbered from `first`, by the cheapest call that gives it. Heat maps join `maps`."""
    if arguments.n_best or arguments.alignments or arguments.heat_maps:
        found = list(zip(window, translator.detailed(window), strict=True))
        drawn = [(source, detail) for source, detail in found if arguments.heat_maps and detail.source_tokens]
        maps += [heatmaps.table(source, detail) for source, detail in drawn[: HEAT_MAPS - len(maps)]]
        return [render(number, source, detail, arguments) for number, (source, detail) in enumerate(found, first)]
    if arguments.min_confidence:
        drafts = translator.drafts(window)
        return [draft.translation if draft.confidence >= arguments.min_confidence else "" for draft in drafts]
    return translator.translate(window)


def render(number: int, source: str, detail: Detail, arguments: argparse.Namespace) -> str:
    best = detail.hypotheses[0]
    if arguments.alignments and best.score and not best.tokens:
        raise UserError(f"Line {number} has too many tokens to align. Split it into sentences.")
    alignment = {"alignment": pharaoh(align(source, detail))} if arguments.alignments else {}
    if not arguments.n_best:
        translation = best.translation if detail.confidence >= arguments.min_confidence else ""
        return " ||| ".join([translation, *alignment.values()])
    scores: dict[str, float] = {}
    for hypothesis in detail.hypotheses:  # different tokens can spell the same text
        scores.setdefault(hypothesis.translation, hypothesis.score)
    record: dict[str, Any] = {
        "source": source,
        "hypotheses": [{"translation": text, "score": score} for text, score in scores.items()][: arguments.n_best],
        "confidence": round(detail.confidence, 4),
        "match": detail.match and detail.match._asdict() | {"similarity": round(detail.match.similarity, 4)},
    }
    return json.dumps(record | alignment, ensure_ascii=False)
