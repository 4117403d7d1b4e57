"""Term lists."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from tfnmt.base.errors import UserError
from tfnmt.formats.direction import Direction
from tfnmt.formats.entries import Skipped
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
    """Map each source term to its required translation. Of several translations, the first holds."""
    terms: dict[str, str] = {}
    skipped: defaultdict[str, list[str]] = defaultdict(list)
    for line, entry in read_table(Path(path), Direction(source_lang, target_lang), columns, encoding):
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
    if not terms:
        raise UserError(f"{path} has no terms. Give each row a source term and its translation.")
    for reason, lines in skipped.items():
        shown = ", ".join(lines[:5]) + (f" and {len(lines) - 5} more" if lines[5:] else "")
        logger.warning("%s: skipped line %s (%s).", path, shown, reason)
    return terms
