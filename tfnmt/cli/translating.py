"""What `translate` does with a loaded model: plain text line by line, or a PO or XLIFF file."""

import argparse
import gzip
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from tqdm import tqdm

from tfnmt.base.console import note
from tfnmt.base.errors import UserError
from tfnmt.base.files import replacing
from tfnmt.cli.streaming import WINDOW_LINES, windows
from tfnmt.client.translator import RowTooLong, Translator
from tfnmt.formats.lines import read_lines
from tfnmt.formats.names import is_gzipped
from tfnmt.inference import heatmaps
from tfnmt.inference.alignment import align, pharaoh
from tfnmt.inference.results import Detail
from tfnmt.pretranslation.documents import translate_document

HEAT_MAPS = 50


def fill_document(translator: Translator, source: Path, output: Path | None) -> None:
    def translate(texts: list[str]) -> list[str]:
        translations: list[str] = []
        with tqdm(total=len(texts), unit=" entries", disable=None, leave=False) as bar:
            for start in range(0, len(texts), WINDOW_LINES):
                with numbering(start, "Untranslated entry"):
                    translations += translator.translate(texts[start : start + WINDOW_LINES])
                bar.update(len(translations) - bar.n)
        return translations

    source_lang, target_lang = translator.languages
    counts = translate_document(source, output, translate, source_lang=source_lang, target_lang=target_lang)
    note(", ".join(f"{count:,} {outcome}" for outcome, count in counts.items()) or "There are no entries.")


@contextmanager
def numbering(first: int, noun: str) -> Iterator[None]:
    """Name a row that is too long by its place in the whole input."""
    try:
        yield
    except RowTooLong as error:
        raise RowTooLong(first + error.index, error.size, noun) from None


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


def translate_lines(translator: Translator, arguments: argparse.Namespace, encoding: str) -> None:
    in_detail = arguments.n_best or arguments.alignments or arguments.heat_maps
    # A bar would get in the way of someone typing, or reading the output as it comes.
    quiet = (not arguments.input and sys.stdin.isatty()) or (not arguments.output and sys.stdout.isatty())
    countable = not quiet and sys.stderr.isatty() and arguments.input and arguments.input.is_file()
    total = sum(1 for _ in read_lines(arguments.input, encoding)) if countable else None
    done, maps = 0, list[str]()
    with (
        opened(arguments.output) as output,
        tqdm(total=total, unit=" lines", disable=quiet or None, leave=False) as bar,
    ):
        for window in windows(read_lines(arguments.input, encoding)):
            with numbering(done, "Line"):
                if in_detail:
                    found = list(zip(window, translator.detailed(window), strict=True))
                    lines = [render(done + number, *entry, arguments) for number, entry in enumerate(found, 1)]
                    drawn = [entry for entry in found if arguments.heat_maps and entry[1].source_tokens]
                    maps += [heatmaps.table(*entry) for entry in drawn[: HEAT_MAPS - len(maps)]]
                else:
                    lines = translator.translate(window)
            output.write("".join(f"{line}\n" for line in lines))
            output.flush()
            done += len(window)
            bar.update(len(window))
    if arguments.heat_maps:
        with opened(arguments.heat_maps) as page:
            page.write(heatmaps.page("Attention", "\n".join(maps)))


def render(number: int, source: str, detail: Detail, arguments: argparse.Namespace) -> str:
    best = detail.hypotheses[0]
    if arguments.alignments and best.score and not best.tokens:
        raise UserError(f"Line {number} has too many tokens to align. Split it into sentences.")
    alignment = {"alignment": pharaoh(align(source, detail))} if arguments.alignments else {}
    if not arguments.n_best:
        return " ||| ".join([best.translation, *alignment.values()])
    scores: dict[str, float] = {}
    for hypothesis in detail.hypotheses:  # different tokens can spell the same text
        scores.setdefault(hypothesis.translation, hypothesis.score)
    listed = [{"translation": text, "score": score} for text, score in scores.items()][: arguments.n_best]
    return json.dumps({"source": source, "hypotheses": listed} | alignment, ensure_ascii=False)
