"""Term lists."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tfnmt.base.errors import UserError
from tfnmt.formats.direction import Direction, OtherLanguages
from tfnmt.formats.entries import Skipped
from tfnmt.formats.folders import expand_folders
from tfnmt.formats.names import Format, check_supported, format_of
from tfnmt.formats.tables.reader import read_table

logger = logging.getLogger(__name__)


def read_glossary(
    path: Path,
    *,
    source_lang: str | None = None,
    target_lang: str | None = None,
    columns: Sequence[str] = (),
    encoding: str = "utf-8",
) -> dict[str, str]:
    """Map each source term of a table, or a folder of tables, to its translation. Of several, the first holds."""
    path, direction, terms = Path(path), Direction(source_lang, target_lang), dict[str, str]()
    if not path.is_dir():
        add_terms(terms, path, direction, columns, encoding)
    for file in expand_folders([path]) if path.is_dir() else []:
        if format_of(file) in (Format.TABLE, Format.JSON_LINES):
            with suppress(OtherLanguages):
                add_terms(terms, file, direction, columns, encoding)
    if not terms:
        raise UserError(f"{path} has no terms. Give each row a source term and its translation.")
    return terms


def add_terms(terms: dict[str, str], path: Path, direction: Direction, columns: Sequence[str], encoding: str) -> None:
    check_supported(path)
    if format_of(path) in (Format.PO, Format.TMX, Format.XLIFF):
        raise UserError(f"{path} is {format_of(path).value}, but a glossary is a CSV or TSV file. Give it as --memory.")
    skipped: defaultdict[str, list[str]] = defaultdict(list)
    for line, entry in read_table(path, direction, columns, encoding):
        if entry is Skipped.RAGGED:
            raise UserError(
                f"{path}, line {line}, has more columns than the other rows. "
                "Put a term that contains the separator in quotes, and give a column of notes a heading."
            )
        if isinstance(entry, Skipped):
            skipped[entry].append(str(line))
            continue
        source, target = (" ".join(term.split()) for term in (entry.source, entry.target))
        if terms.setdefault(source, target) != target:
            skipped["the term already has another translation"].append(str(line))
    for reason, lines in skipped.items():
        shown = ", ".join(lines[:5]) + (f" and {len(lines) - 5} more" if lines[5:] else "")
        logger.warning("%s: skipped line %s (%s).", path, shown, reason)
