"""What every reader yields: a pair of texts, or the reason why there is none."""

from enum import StrEnum

Pair = tuple[str, str]


class Skipped(StrEnum):
    BLANK = "blank side"
    TITLE = "title above the header"
    RAGGED = "too many columns"
    ONE_LANGUAGE = "missing a language"
    UNTRANSLATED = "untranslated"
    FUZZY = "fuzzy"
    OBSOLETE = "obsolete"
    LOCKED = "not to be translated"


Entry = Pair | Skipped


def pair(source: str, target: str, swapped: bool = False) -> Entry:
    source, target = source.strip(), target.strip()
    if not (source and target):
        return Skipped.BLANK
    return (target, source) if swapped else (source, target)
