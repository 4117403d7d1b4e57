"""What every reader yields: a text with its translation, or the reason why there is none."""

from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

Pair = tuple[str, str]


class Record(NamedTuple):
    """A pair, with what tells it apart from other translations of the same source."""

    source: str
    target: str
    context: str  # a msgctxt, a unit's name or id, or a JSON key; else ""
    form: int | None  # the n of msgstr[n]; None in an entry with no plural
    path: Path  # of two aligned files, the target's


class Skipped(StrEnum):
    BLANK = "blank side"
    TITLE = "title above the header"
    RAGGED = "too many columns"
    ONE_LANGUAGE = "missing a language"
    UNTRANSLATED = "untranslated"
    FUZZY = "fuzzy"
    OBSOLETE = "obsolete"
    LOCKED = "not to be translated"


Entry = Record | Skipped


def entry(
    path: Path, source: str, target: str, *, context: str = "", form: int | None = None, swapped: bool = False
) -> Entry:
    """The record of two texts, trimmed, and turned round if `swapped`."""
    source, target = source.strip(), target.strip()
    if not (source and target):
        return Skipped.BLANK
    if swapped:
        source, target = target, source
    return Record(source, target, context, form, path)
