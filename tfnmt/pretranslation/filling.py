"""What filling a PO file and an XLIFF file have in common."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from tfnmt.base.errors import UserError
from tfnmt.formats.direction import conflict, describe
from tfnmt.pretranslation.placeholders import Translate


class Outcome(StrEnum):
    FILLED = "filled"
    TRANSLATED = "already translated"
    LOCKED = "not to be translated"
    BLANK = "left because the source is blank"
    UNSAFE = "left because its placeholders or escapes could not be kept"
    NO_PLURAL_RULE = "left because the header has no Plural-Forms"


@dataclass(frozen=True)
class Job:
    """One document, the model that fills it, and a tally of what became of its entries."""

    path: Path
    translate: Translate
    source_lang: str | None
    target_lang: str | None
    outcomes: Counter[str] = field(default_factory=Counter)

    def count(self, outcome: Outcome) -> None:
        self.outcomes[outcome.value] += 1

    def check_languages(self, source: str | None, target: str | None) -> None:
        if conflict(source, self.source_lang) or conflict(target, self.target_lang):
            raise UserError(
                f"{self.path} is for translation {describe(source, target)}, but the model translates "
                f"{describe(self.source_lang, self.target_lang)}. Use a model for the file's languages."
            )
