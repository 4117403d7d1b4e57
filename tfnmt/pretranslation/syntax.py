"""What a translation must share with its source, for the program that uses the message to go on working."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count

from tfnmt.formats import printf
from tfnmt.formats.xml.inline import TAG, free_numbers

BRACES = r"\{\{|\}\}|\{(?:[^{}]|\{[^{}]*\})*\}|[{}]"
# The directives that each of gettext's format flags declares. Any other flag means printf's.
DIALECTS = {
    **dict.fromkeys(["python-brace", "perl-brace", "csharp", "c++", "rust"], BRACES),
    **dict.fromkeys(["qt", "qt-plural", "kde", "kde-kuit"], r"%L?(?:\d+|n)"),
    **dict.fromkeys(["lisp", "scheme"], r"~[\d,:@]*.?"),
    "boost": rf"%\|[^|]*\||%\d+%|{printf.DECLARED}",
    "java": rf"''?|{BRACES}",
    "php": rf"%%|%{printf.ARGUMENT}(?:[-+0 ]|'.)*{printf.SIZE}[A-Za-z]|%",
    "ruby": rf"%\{{\w+\}}|{printf.DECLARED}",
    "sh": r"\$\{\w+\}|\$\w+",
}
SIGNS = set("%{}'~")  # these stand for themselves when doubled
NAMES_ITS_ARGUMENT = re.compile(r"%[({]|%<(?!PRI)|%\|?\d+\$|%L?\d+%?$|%#@|\{\w|\$")

MARKUP_TAG = re.compile(r"<(/?)([A-Za-z][\w:.-]*|\d+)(?:\s[^<>]*?)?(/?)>", re.ASCII)
# What no flag announces, and may move in a sentence. A translator reads ⟦ and ⟧ as an instruction; here they are text.
OTHER_SYNTAX = "|".join(
    [
        MARKUP_TAG.pattern,
        r"\$t?\([^()]*\)|\$[A-Za-z_]\w*\$",  # $(PRODUCT_NAME), i18next's $t(key), a browser extension's $USER$
        r"\]\([^()]*\)|\^\[|\*\*",  # Markdown, and Apple's ^[…](inflect: true)
        r"\\[nt]|\||[⟦⟧]",  # escapes that the program undoes, and the bar between plural forms
    ]
)
ACCELERATOR = re.compile(r"(?<![A-Z&])&(?=[A-Za-z])(?!\w+;)|(?<=[A-Z])&(?=[a-z])(?!\w+;)")
ICU_HEAD = r"\{\s*\w+\s*,\s*(?:plural|select|selectordinal)\s*,"
PLACEHOLDER = r"[$%]?\{\{[^{}]*\}\}|[$%]?\{[^{}]*\}"


def declared_directives(flags: Iterable[str]) -> str:
    """The pattern of the directives that gettext flags such as c-format declare; "" if they declare none."""
    names = [flag.removesuffix("-format") for flag in flags if re.fullmatch(r"(?!no-).+-format", flag)]
    return "|".join(DIALECTS.get(name.removeprefix("possible-"), printf.DECLARED) for name in names)


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)  # so that a Chinese character ends %1 as a space does


def found(pattern: str, text: str) -> list[str]:
    return [match[0] for match in compiled(pattern).finditer(text)]


def arguments(directives: str, text: str) -> list[str]:
    """The directives, in an order that only named and numbered ones may differ in."""
    items = [item for item in found(directives, text) if not (item[0] in SIGNS and item == item[0] * 2)]
    return sorted(items, key=lambda item: item if NAMES_ITS_ARGUMENT.match(item) else "")


def numbered(items: list[str]) -> set[str]:
    """Arguments by their place, so that "%s %d" and "%2$d %1$s" are the same."""
    places = count(1)
    return {item if NAMES_ITS_ARGUMENT.match(item) else f"{item[0]}{next(places)}${item[1:]}" for item in items}


def outline(text: str) -> Iterator[tuple[int, str]]:
    """Braces, the names in them, and ICU's selectors and #, each with the number of the ICU branch that it is in."""
    branch, within = 0, ["text"]
    for piece in found(rf"{ICU_HEAD}|[{{}}]|[^{{}}]+", text):
        if piece == "}":
            branch += within[-1] == "branch"
            del within[max(1, len(within) - 1) :]
        elif piece.startswith("{"):
            within.append("choice" if piece != "{" else "branch" if within[-1] == "choice" else "name")
            branch += within[-1] == "branch"
        elif within[-1] in ("text", "branch"):
            # In ICU, an apostrophe just before a brace quotes it.
            piece = "#" * piece.count("#") + "'" * piece.endswith("'") if within[-1] == "branch" else ""
        if piece.strip():
            yield branch, "".join(piece.split())


def nests(text: str) -> bool:
    """Whether each closing tag ends the last tag to open, leaving aside tags such as <br> that never close."""
    tags = [(closes, name) for closes, name, is_empty in MARKUP_TAG.findall(text) if not is_empty]
    paired = {name for closes, name in tags if closes}
    unclosed = []
    for closes, name in tags:
        if not closes and name in paired:
            unclosed.append(name)
        elif closes and (not unclosed or unclosed.pop() != name):
            return False
    return True


@dataclass(frozen=True)
class Message:
    """A text to translate, with what its file says of it."""

    text: str
    context: str = ""
    form: int | None = None  # the n of msgstr[n]
    declared: str = ""  # the pattern of its directives, if a flag declares it a format string
    counted: str = ""  # in the form for 1 alone, the plural text, whose named arguments it may use or leave out

    @property
    def directives(self) -> str:
        return self.declared or printf.DIRECTIVE

    def syntax_of(self, text: str) -> tuple[Hashable, ...]:
        movable = Counter(found(OTHER_SYNTAX, text))
        return tuple(arguments(self.directives, text)), frozenset(movable.items()), tuple(sorted(outline(text)))

    def accepts(self, translation: str) -> bool:
        """Whether a model's translation keeps all of the syntax. Tag pairs may change places, but must still nest."""
        if not translation.strip() or self.syntax_of(translation) != self.syntax_of(self.text):
            return False
        if len(ACCELERATOR.findall(self.text)) == 1 and "&" not in translation:
            return False
        return nests(translation) if nests(self.text) else tags_of(translation) == tags_of(self.text)

    def accepts_approved(self, translation: str) -> bool:
        """A translator may reword markup, but not break a format string or a file's inline elements."""
        if sorted(found(TAG.pattern, translation)) != sorted(found(TAG.pattern, self.text)):
            return False
        if not self.declared:
            return bool(translation.strip())
        used, offered = arguments(self.declared, translation), arguments(self.declared, self.counted or self.text)
        if self.counted and all(NAMES_ITS_ARGUMENT.match(item) for item in used + offered):
            return set(used) <= set(offered)
        return numbered(used) == numbered(offered) or self.accepts(translation)

    def with_edges(self, translation: str) -> str:
        """A translation with the source's space around it: msgfmt insists on the same line breaks there."""
        start, end = len(self.text) - len(self.text.lstrip()), len(self.text.rstrip())
        return self.text[:start] + translation.strip() + self.text[end:]


def tags_of(text: str) -> list[str]:
    return found(MARKUP_TAG.pattern, text)


class Shielded:
    """A message with its syntax written as empty tags, which any model keeps, and in order."""

    def __init__(self, message: Message) -> None:
        self.message = message
        self.originals: dict[str, str] = {}
        self.unused = free_numbers(message.text)
        patterns = [message.directives, OTHER_SYNTAX] + [PLACEHOLDER] * (not re.search(ICU_HEAD, message.text))
        self.text = compiled("|".join(patterns)).sub(self.shield, message.text)

    def shield(self, match: re.Match[str]) -> str:
        tag = f"<x{next(self.unused)}/>"
        self.originals[tag] = match[0]
        return tag

    def restored(self, translation: str) -> str:
        for sign in SIGNS:  # any that is left is the model's own, as in "100%"
            if self.message.declared and re.fullmatch(self.message.declared, sign):
                translation = translation.replace(sign, sign * 2)
        return TAG.sub(lambda match: self.originals.get(match[0], match[0]), translation)
