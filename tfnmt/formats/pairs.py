"""Sentence pairs from any mix of supported files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tfnmt.base.errors import UserError
from tfnmt.formats.aligned import language_in_name, read_aligned
from tfnmt.formats.direction import Direction
from tfnmt.formats.entries import Entry, Pair, Skipped
from tfnmt.formats.lines import format_suffix
from tfnmt.formats.po import PO_SUFFIXES, read_po
from tfnmt.formats.rows import TABLE_SUFFIXES, is_tab_separated
from tfnmt.formats.tables import read_table
from tfnmt.formats.tmx import read_tmx
from tfnmt.formats.xliff import XLIFF_SUFFIXES, read_xliff

READERS = {
    ".tmx": read_tmx,
    **dict.fromkeys(PO_SUFFIXES, read_po),
    **dict.fromkeys(XLIFF_SUFFIXES, read_xliff),
}


class PairReader:
    """Stream (source, target) pairs. `dropped` and the languages are complete once all are read."""

    def __init__(
        self,
        paths: Sequence[Path],
        *,
        source_lang: str | None = None,
        target_lang: str | None = None,
        columns: Sequence[str] = (),
        encoding: str = "utf-8",
    ) -> None:
        self.paths = [Path(path) for path in paths]
        self.columns = [str(column) for column in columns]
        self.encoding = encoding
        self.direction = Direction(source_lang, target_lang)
        self.dropped: Counter[str] = Counter()

    @property
    def source_lang(self) -> str | None:
        return self.direction.source.code

    @property
    def target_lang(self) -> str | None:
        return self.direction.target.code

    def __iter__(self) -> Iterator[Pair]:
        self.dropped.clear()
        has_pairs = False
        for group in self.groups():
            is_empty = True
            for entry in self.entries(*group):
                is_empty = False
                if isinstance(entry, Skipped):
                    self.dropped[entry.value] += 1
                else:
                    has_pairs = True
                    yield entry
            if is_empty:
                raise UserError(f"{group[0]} is empty: it has no sentences. Check that it is the right file.")
        if not has_pairs:
            reasons = ", ".join(f"{reason}: {count}" for reason, count in self.dropped.items())
            raise UserError(f"No sentence pairs are left in {' '.join(map(str, self.paths))} ({reasons}).")

    def groups(self) -> list[list[Path]]:
        """The files in order: aligned text two by two, and the others singly."""
        if not self.paths:
            raise UserError("No corpus files were given.")
        texts = [path for path in self.paths if format_suffix(path) not in {*READERS, *TABLE_SUFFIXES}]
        # A pipe cannot be read twice, so only regular files are examined.
        unnamed = [path for path in texts if path.is_file() and not language_in_name(path)]
        tables = [path for path in unnamed if is_tab_separated(path, self.encoding)]
        if self.columns or tables == unnamed:
            texts = [path for path in texts if path not in tables]
        if len(texts) % 2 and texts[-1].is_file() and not is_tab_separated(texts[-1], self.encoding):
            raise UserError(
                f"{texts[-1]} has neither tab-separated columns nor a partner. Give aligned text files two "
                "at a time, source then target; the name of a comma-separated file must end in .csv."
            )
        groups: list[list[Path]] = []
        waiting = None
        for path in self.paths:
            if path in texts and waiting:
                waiting.append(path)
                waiting = None
            else:
                groups.append([path])
                waiting = groups[-1] if path in texts else waiting
        return groups

    def entries(self, path: Path, partner: Path | None = None) -> Iterator[Entry]:
        if partner:
            return read_aligned(path, partner, self.direction, self.encoding)
        if reader := READERS.get(format_suffix(path)):
            return reader(path, self.direction)
        return (entry for _, entry in read_table(path, self.direction, self.columns, self.encoding))


def read_pairs(paths: Sequence[Path], **options: Any) -> list[Pair]:
    return list(PairReader(paths, **options))
