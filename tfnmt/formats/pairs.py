"""Sentence pairs from any mix of supported files and folders."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tfnmt.base.errors import UserError
from tfnmt.formats.aligned import read_aligned
from tfnmt.formats.direction import Direction, OtherLanguages, describe
from tfnmt.formats.entries import Entry, Pair, Record, Skipped
from tfnmt.formats.folders import expand_folders
from tfnmt.formats.json_messages import read_messages
from tfnmt.formats.names import Format, format_of, language_in_name
from tfnmt.formats.parts import Part, parts_of
from tfnmt.formats.po import read_po
from tfnmt.formats.tables.reader import read_table
from tfnmt.formats.tmx import read_tmx
from tfnmt.formats.xliff import read_xliff

__all__ = ["PairReader", "expand_folders", "read_pairs"]

logger = logging.getLogger(__name__)


class PairReader:
    """Stream the (source, target) pairs of files and folders.

    A file that is named must be usable. One that is found in a folder may be empty or in other languages.
    The languages, `dropped` (entries, by reason) and `passed_over` (files) are complete once all is read.
    """

    def __init__(
        self,
        paths: Sequence[str | Path],
        *,
        source_lang: str | None = None,
        target_lang: str | None = None,
        columns: Sequence[str] = (),
        encoding: str = "utf-8",
    ) -> None:
        self.paths = [Path(path) for path in paths]
        self.columns = [str(column) for column in columns]
        self.encoding = encoding
        self.given = source_lang, target_lang
        self.direction = Direction(*self.given)
        self.dropped: Counter[str] = Counter()
        self.passed_over: list[Path] = []

    @property
    def source_lang(self) -> str | None:
        return self.direction.source.code

    @property
    def target_lang(self) -> str | None:
        return self.direction.target.code

    def __iter__(self) -> Iterator[Pair]:
        return ((record.source, record.target) for record in self.records())

    def records(self) -> Iterator[Record]:
        """Each pair with its context, plural form and file, in the order of the files."""
        is_reported = bool(self.passed_over)
        self.direction, self.dropped, self.passed_over = Direction(*self.given), Counter(), []
        has_pairs = False
        for part in parts_of(self.paths, self.direction, self.encoding, bool(self.columns)):
            for record in self.records_of(part):
                has_pairs = True
                yield record
        if not has_pairs:
            raise self.nothing_left()
        if self.passed_over and not is_reported:
            logger.warning("Left out %s.", self.describe_passed_over())

    def records_of(self, part: Part) -> Iterator[Record]:
        is_empty = True
        try:
            for entry in self.entries(part):
                is_empty = False
                if isinstance(entry, Skipped):
                    self.dropped[entry.value] += 1
                else:
                    yield entry
        except OtherLanguages as error:
            if part.is_named or not error.is_unwanted:
                raise
            self.passed_over.append(part.path)
        if is_empty and part.is_named:
            raise UserError(f"{part.path} is empty: it has no sentences. Check that it is the right file.")

    def entries(self, part: Part) -> Iterator[Entry]:
        path, kind = part.path, format_of(part.path)
        if part.translation:
            source, target = language_in_name(path), language_in_name(part.translation)
            if source and target and (source, target) != ("sl", "tl"):  # "source language", not Slovene
                self.direction.record(path, source, target)
            read = read_messages if kind is Format.JSON else read_aligned
            return read(path, part.translation, self.encoding)
        if kind is Format.PO:
            return read_po(path, self.direction, part.is_named)
        if kind is Format.TMX:
            return read_tmx(path, self.direction)
        if kind is Format.XLIFF:
            return read_xliff(path, self.direction)
        return (entry for _, entry in read_table(path, self.direction, self.columns, self.encoding))

    def describe_passed_over(self) -> str:
        count, wanted = len(self.passed_over), describe(self.source_lang, self.target_lang)
        files = f"{count:,} files, such as {self.passed_over[0]}, that do" if count > 1 else ""
        return f"{files or f'{self.passed_over[0]}, which does'} not translate {wanted or 'into another language'}"

    def nothing_left(self) -> UserError:
        reasons = [f"{reason}: {count}" for reason, count in self.dropped.items()]
        reasons += [f"left out {self.describe_passed_over()}"] if self.passed_over else []
        explanation = ", ".join(reasons) or "there are only templates, and files with no twin in the other language"
        return UserError(f"No sentence pairs are left in {' '.join(map(str, self.paths))} ({explanation}).")


def read_pairs(paths: Sequence[str | Path], **options: Any) -> list[Pair]:
    """All the pairs at once. `options` are those of PairReader."""
    return list(PairReader(paths, **options))
