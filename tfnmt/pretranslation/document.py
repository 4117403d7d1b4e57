"""What PO, XLIFF and JSON files have in common: entries to fill, and a tally of what became of each."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from tfnmt.formats.direction import OtherLanguages, conflict, describe
from tfnmt.inference.results import Draft
from tfnmt.pretranslation.syntax import Message


class Outcome(StrEnum):
    """What became of an entry. The first three are the bands of a Draft."""

    KNOWN = "known"
    CLOSE = "close"
    NEW = "new"
    DOUBTFUL = "below --min-confidence"
    UNSAFE = "whose placeholders, markup or escapes could not be kept"
    TOO_LONG = "too long"
    NO_PLURAL_RULE = "with no Plural-Forms in the header"
    FUZZY = "fuzzy, which --replace-fuzzy redoes"
    LOCKED = "not to be translated"
    BLANK = "with a blank source"
    TRANSLATED = "already translated"


FILLED = (Outcome.KNOWN, Outcome.CLOSE, Outcome.NEW)  # from the most help to the least


@dataclass(frozen=True, kw_only=True)
class Options:
    """The model's languages, and the user's choices."""

    source_lang: str | None = None
    target_lang: str | None = None
    replace_fuzzy: bool = False
    min_confidence: float = 0.0
    encoding: str = "utf-8"  # of JSON; PO and XLIFF declare their own


class Document[Key](ABC):
    """A file that is read first, and filled once all its `pending` messages have been drafted."""

    def __init__(self, path: Path, options: Options) -> None:
        self.path, self.options = path, options
        self.pending: list[tuple[Key, list[Message]]] = []  # each entry to fill, with a message for each form
        self.outcomes: Counter[Outcome] = Counter()
        self.target_lang: str | None = None  # as the file states it

    def check_languages(self, source: str | None, target: str | None) -> None:
        wanted = self.options.source_lang, self.options.target_lang
        if conflict(source, wanted[0]) or conflict(target, wanted[1]):
            raise OtherLanguages(
                f"{self.path} is for translation {describe(source, target)}, but the model translates "
                f"{describe(*wanted)}. Use a model for the file's languages.",
                is_unwanted=True,
            )
        self.target_lang = target or self.target_lang

    def fill(self, drafted: Mapping[Message, Draft | Outcome]) -> bytes:
        """The file with its drafts. An entry is filled in all its forms or in none, and counts as the worst."""
        for key, messages in self.pending:
            results = [drafted[message] for message in messages]
            drafts = [result for result in results if isinstance(result, Draft)]
            if failures := [result for result in results if isinstance(result, Outcome)]:
                outcome = failures[0]
            elif min(draft.confidence for draft in drafts) < self.options.min_confidence:
                outcome = Outcome.DOUBTFUL
            elif self.write(key, drafts):
                outcome = max((Outcome(draft.band) for draft in drafts), key=FILLED.index)
            else:
                outcome = Outcome.UNSAFE
            self.outcomes[outcome] += 1
        return self.result()

    @abstractmethod
    def write(self, key: Key, drafts: list[Draft]) -> bool:
        """Put the drafts of its forms into an entry, unless that would break the file."""

    @abstractmethod
    def result(self) -> bytes:
        """The whole file, with all that has been written."""


def summary(outcomes: Counter[Outcome]) -> str:
    """One line on what was filled, and one on what was left and why."""
    filled = ", ".join(f"{outcomes[band]:,} {band}" for band in FILLED)
    lines = [f"{sum(outcomes[band] for band in FILLED):,} filled: {filled}."]
    if outcomes[Outcome.TRANSLATED]:
        lines[0] += f" {outcomes[Outcome.TRANSLATED]:,} {Outcome.TRANSLATED}."
    if left := [reason for reason in Outcome if outcomes[reason] and reason not in (*FILLED, Outcome.TRANSLATED)]:
        reasons = "; ".join(f"{outcomes[reason]:,} {reason}" for reason in left)
        lines.append(f"{sum(outcomes[reason] for reason in left):,} left: {reasons}.")
    return "\n".join(lines)
