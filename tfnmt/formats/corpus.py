"""Sentence pairs from aligned text and TSV."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from tfnmt.errors import UserError
from tfnmt.formats.text import format_suffix, read_lines


class PairReader:
    def __init__(
        self,
        paths: Sequence[Path],
        *,
        source_lang: str | None = None,
        target_lang: str | None = None,
        columns: Sequence[str] = (),
        encoding: str = "utf-8",
    ) -> None:
        self.paths, self.columns, self.encoding = paths, columns, encoding
        self.source_lang, self.target_lang = source_lang, target_lang
        self.dropped: Counter[str] = Counter()

    def __iter__(self) -> Iterator[tuple[str, str]]:
        self.dropped.clear()
        for source, target in self._pairs():
            if source.strip() and target.strip():
                yield source.strip(), target.strip()
            else:
                self.dropped["blank side"] += 1

    def _pairs(self) -> Iterator[tuple[str, str]]:
        paths = iter(map(Path, self.paths))
        for path in paths:
            lines = read_lines(path, self.encoding)
            if format_suffix(path) == ".tsv" or len(self.paths) == 1:
                first, second = (int(column) - 1 for column in self.columns or "12")
                for line in lines:
                    cells = line.split("\t") + [""] * max(first, second)
                    yield cells[first], cells[second]
                continue
            partner = next(paths)
            for source, target in zip_longest(lines, read_lines(partner, self.encoding)):
                if source is None or target is None:
                    raise UserError(f"{path} and {partner} have different numbers of lines.")
                yield source, target


def read_pairs(paths: Sequence[Path], **options: Any) -> list[tuple[str, str]]:
    return list(PairReader(paths, **options))
