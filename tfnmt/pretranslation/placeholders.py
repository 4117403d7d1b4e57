"""Translation that leaves a format string valid for the program that uses it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tfnmt.formats.xml.inline import TAG, free_numbers

Translate = Callable[[list[str]], list[str]]

ARGUMENT = r"(?:\([^)]*\)|\d+\$)?"
SIZE = r"(?:\*(?:\d+\$)?|\d+)?(?:\.(?:\*(?:\d+\$)?|\d+))?(?:hh|ll|[hlLqjzt])?"
PRINTF = rf"%{ARGUMENT}[-+#0' ]*{SIZE}(?:<\w+>|[a-zA-Z@%])|%"
BRACES = r"\{\{|\}\}|\{(?:[^{}]|\{[^{}]*\})*\}|[{}]"
# Without a format flag, the "% o" of "50% off" is prose.
UNDECLARED = rf"%%|%{ARGUMENT}[-+#0]*{SIZE}[diufsxX@]"
DIALECTS = {
    **dict.fromkeys(["python-brace", "perl-brace", "csharp", "c++", "rust"], BRACES),
    **dict.fromkeys(["qt", "qt-plural", "kde", "kde-kuit"], r"%L?(?:\d+|n)"),
    **dict.fromkeys(["lisp", "scheme"], r"~[\d,:@]*.?"),
    "java": rf"''?|{BRACES}",
    "sh": r"\$\{\w+\}|\$\w+",
}
# These signs stand for themselves when doubled.
SIGNS = set("%{}'~")
NAMES_ITS_ARGUMENT = re.compile(r"%\(|%\d+\$|%L?\d+$|\{\w|\$")


def directive_pattern(flags: Iterable[str]) -> str:
    """The directives that gettext flags such as c-format declare."""
    names = [flag.removesuffix("-format") for flag in flags if re.fullmatch(r"(?!no-).+-format", flag)]
    return "|".join(DIALECTS.get(name.removeprefix("possible-"), PRINTF) for name in names) or UNDECLARED


@dataclass(frozen=True)
class Message:
    text: str
    directives: str = UNDECLARED

    @property
    def fragile(self) -> str:
        # The translator reads ⟦ and ⟧ as an instruction, but in a document they are text.
        return rf"{TAG.pattern}|[⟦⟧]|{self.directives}"

    def arguments(self, text: str) -> list[str]:
        """What a translation must share with its source. Only named and numbered arguments may move."""
        found = [match[0] for match in re.finditer(self.fragile, text)]
        found = [item for item in found if not (item[0] in SIGNS and item == item[0] * 2)]
        return sorted(found, key=lambda item: item if NAMES_ITS_ARGUMENT.match(item) else "")

    def accepts(self, translation: str) -> bool:
        return bool(translation.strip()) and self.arguments(translation) == self.arguments(self.text)


class Masked:
    """A message with its directives written as tags, which the translator keeps in order."""

    def __init__(self, message: Message) -> None:
        self.message = message
        self.originals: dict[str, str] = {}
        self.unused = free_numbers(message.text)
        self.text = re.sub(rf"</?[a-zA-Z][^<>]*>|{message.fragile}", self.mask, message.text)

    def mask(self, match: re.Match[str]) -> str:
        tag = f"<x{next(self.unused)}/>"
        self.originals[tag] = match[0]
        return tag

    def unmask(self, translation: str) -> str:
        escaped = translation
        for sign in SIGNS:  # any that is left is the model's own, as in "100%"
            if re.fullmatch(self.message.directives, sign):
                escaped = escaped.replace(sign, sign * 2)
        return TAG.sub(lambda match: self.originals.get(match[0], match[0]), escaped)


def translate_messages(messages: Iterable[Message], translate: Translate) -> dict[Message, str]:
    """Translate each message once. One whose directives cannot be kept is missing from the result."""
    unique = list(dict.fromkeys(messages))
    results = dict(zip(unique, translate([message.text for message in unique]) if unique else [], strict=True))
    # Masking hides the directives from the model, so it is only the second attempt.
    if retries := [Masked(message) for message in unique if not message.accepts(results[message])]:
        for masked, translation in zip(retries, translate([masked.text for masked in retries]), strict=True):
            results[masked.message] = masked.unmask(translation)
    return {message: translation for message, translation in results.items() if message.accepts(translation)}
