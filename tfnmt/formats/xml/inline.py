"""Inline elements of TMX and XLIFF as short tags in the text: <g1>, </g1>, <x2/>."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import count, groupby
from typing import Literal, NamedTuple

from tfnmt.formats.xml.parsing import Element, all_text, first_attribute, local_name

TAG = re.compile(r"</?[gx](\d+)/?>")
WRAPPERS = {"g", "pc", "hi", "mrk"}
OPENERS = {"bpt", "bx", "sc"}
CLOSERS = {"ept", "ex", "ec"}
# Angular writes <b> and </b> as <x id="START_BOLD_TEXT"/> and <x id="CLOSE_BOLD_TEXT"/>.
ANGULAR_HALF = re.compile(r"(START|CLOSE)_(.+?)(?:_\d+)?")

Part = Literal["start", "end", "whole"]
# The annotations that are open, outermost first, and whether each protects its text from translation.
Scopes = dict[Hashable, bool]


class Code(NamedTuple):
    """An inline element, or one of its two tags."""

    element: Element
    part: Part


Piece = str | Code


def free_numbers(text: str) -> Iterator[int]:
    """Numbers for tags that `text` does not already spell."""
    taken = set(TAG.findall(text))
    return (number for number in count(1) if str(number) not in taken)


def protection_of(element: Element) -> bool | None:
    """Whether an annotation protects its text, opens it to translation, or (None) says nothing."""
    if element.get("mtype") == "protected":
        return True
    return {"no": True, "yes": False}.get(element.get("translate", ""))


def pieces_of(parent: Element) -> Iterator[Piece]:
    """The text and codes inside an element. Comments, terms and other marks of no effect are left out."""
    yield parent.text or ""
    for child in parent:
        if not isinstance(child.tag, str) or child.get("mtype") == "x-sdl-deleted":  # a comment, a tracked change
            pass
        elif local_name(child) == "mrk" and protection_of(child) is None:
            yield from pieces_of(child)
        elif local_name(child) in WRAPPERS:
            yield from (Code(child, "start"), *pieces_of(child), Code(child, "end"))
        else:
            yield Code(child, "whole")
        yield child.tail or ""


def with_protection(segment: Element, scopes: Scopes) -> Iterator[tuple[bool, Piece]]:
    """Each piece, and whether it is protected. `scopes` is updated, since <sm/> and <em/> may span segments."""

    def is_protected() -> bool:
        return next(reversed(scopes.values()), False)

    for piece in filter(None, pieces_of(segment)):
        was_protected = is_protected()
        if isinstance(piece, Code):
            element, name = piece.element, local_name(piece.element)
            if name == "em" or piece.part == "end":
                scopes.pop(element.get("startRef") if name == "em" else element, None)
            elif name in ("sm", "mrk") and (protection := protection_of(element)) is not None:
                scopes[element.get("id") if name == "sm" else element] = protection
        yield was_protected or is_protected(), piece


def half_of_pair(code: Code) -> tuple[bool, Hashable] | None:
    """Whether a code opens or closes a pair, and what it shares with the other half; None if it stands alone."""
    element, name = code.element, local_name(code.element)
    if code.part != "whole":
        return code.part == "start", element
    if name in OPENERS | CLOSERS:
        return name in OPENERS, first_attribute(element, "i", "rid", "startRef", "id")
    if name == "x" and (half := ANGULAR_HALF.fullmatch(element.get("id", ""))):
        return half[1] == "START", half[2]
    return None


def openers_of(codes: list[Code]) -> dict[Code, Code]:
    """The first half of each pair that is whole, by its second half."""
    waiting: defaultdict[Hashable, list[Code]] = defaultdict(list)
    openers = {}
    for code in codes:
        if half := half_of_pair(code):
            opens, link = half
            if opens:
                waiting[link].append(code)
            elif waiting[link]:
                openers[code] = waiting[link].pop()
    return openers


class Inline:
    """Flattens a source and its translations, giving the same element the same tag in each."""

    def __init__(self, *segments: Element) -> None:
        self.unused = free_numbers("".join(map(all_text, segments)))
        self.numbers: dict[Hashable, int] = {}
        self.origins: dict[str, list[Piece]] = {}  # what each tag stands for

    def flatten(self, segment: Element, scopes: Scopes | None = None) -> str:
        """The segment as text. A stretch that must not be translated is one tag, whatever it holds."""
        scopes = dict(scopes or {})
        if not len(segment) and not any(scopes.values()):
            return segment.text or ""
        items: list[Piece | list[Piece]] = []
        for is_protected, run in groupby(with_protection(segment, scopes), key=lambda found: found[0]):
            pieces = [piece for _, piece in run]
            items += [pieces] if is_protected else pieces
        openers = openers_of([item for item in items if isinstance(item, Code)])
        first_halves, numbers, seen = set(openers.values()), dict[Code, int](), Counter[Hashable]()
        text = []
        for item in items:
            if isinstance(item, str):
                text.append(item)
            elif isinstance(item, list):
                text.append(self.tag(f"<x{self.number(item[0], seen)}/>", item))
            elif item in openers:
                text.append(self.tag(f"</g{numbers[openers[item]]}>", [item]))
            else:
                numbers[item] = self.number(item, seen)
                text.append(self.tag(f"<g{numbers[item]}>" if item in first_halves else f"<x{numbers[item]}/>", [item]))
        return "".join(text)

    def number(self, piece: Piece, seen: Counter[Hashable]) -> int:
        """Elements correspond by id, or else by the code that they hold, and then in order."""
        identity: Hashable = piece
        if isinstance(piece, Code):
            content = all_text(piece.element) if piece.part == "whole" else ""
            identity = local_name(piece.element), first_attribute(piece.element, "x", "id", "mid") or content
        seen[identity] += 1
        key = identity, seen[identity]
        if key not in self.numbers:
            self.numbers[key] = next(self.unused)
        return self.numbers[key]

    def tag(self, tag: str, pieces: list[Piece]) -> str:
        self.origins[tag] = pieces
        return tag

    def unflatten(self, text: str) -> list[Piece] | None:
        """A translation's text and codes, or None if its elements would cross."""
        pieces = [piece for part in re.split(r"(<[^<>]*>)", text) for piece in self.origins.get(part, [part])]
        unclosed = []
        for piece in pieces:
            if isinstance(piece, Code) and piece.part == "start":
                unclosed.append(piece.element)
            elif (
                isinstance(piece, Code)
                and piece.part == "end"
                and (not unclosed or unclosed.pop() is not piece.element)
            ):
                return None
        return None if unclosed else pieces


def flatten_pair(source: Element, target: Element, scopes: Scopes | None = None) -> tuple[str, str]:
    inline = Inline(source, target)
    return inline.flatten(source, scopes), inline.flatten(target, scopes)
