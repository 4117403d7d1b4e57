"""Inline elements of TMX and XLIFF as short tags in the text: <g1>, </g1>, <x2/>."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import count
from typing import Literal

from tfnmt.formats.xml.parsing import Element, local_name

TAG = re.compile(r"</?[gx](\d+)/?>")
WRAPPERS = {"g", "pc", "hi", "mrk"}
OPENERS = {"bpt", "bx", "sc"}
CLOSERS = {"ept", "ex", "ec"}

Part = Literal["start", "end", "whole"]


def free_numbers(text: str) -> Iterator[int]:
    """Numbers for tags that `text` does not already spell."""
    taken = set(TAG.findall(text))
    return (number for number in count(1) if str(number) not in taken)


def all_text(element: Element) -> str:
    return "".join(element.itertext())


def first_attribute(element: Element, *names: str) -> str | None:
    return next((element.get(name) for name in names if name in element.attrib), None)


class Inline:
    """Flattens a source and its translations, giving the same element the same tag in each."""

    def __init__(self, *segments: Element) -> None:
        self.unused = free_numbers("".join(map(all_text, segments)))
        self.numbers: dict[Hashable, int] = {}
        self.origins: dict[str, tuple[Element, Part]] = {}

    def flatten(self, segment: Element) -> str:
        return "".join(self.pieces(segment, Counter(), {}))

    def pieces(self, parent: Element, seen: Counter[Hashable], opened: dict[str | None, int]) -> Iterator[str]:
        yield parent.text or ""
        for child in parent:
            if isinstance(child.tag, str):  # not a comment
                yield from self.element_pieces(child, seen, opened)
            yield child.tail or ""

    def element_pieces(self, element: Element, seen: Counter[Hashable], opened: dict[str | None, int]) -> Iterator[str]:
        name = local_name(element)
        is_locked = element.get("mtype") == "protected" or element.get("translate") == "no"
        link = first_attribute(element, "i", "rid", "startRef", "id")
        if name == "mrk" and not is_locked and element.get("mtype") != "seg":  # only an annotation
            yield from self.pieces(element, seen, opened)
        elif name in WRAPPERS and not is_locked:
            number = self.number(element, seen)
            yield self.tag(f"<g{number}>", element, "start")
            yield from self.pieces(element, seen, opened)
            yield self.tag(f"</g{number}>", element, "end")
        elif name in OPENERS:
            opened[link] = self.number(element, seen)
            yield self.tag(f"<g{opened[link]}>", element, "whole")
        elif name in CLOSERS and link in opened:
            yield self.tag(f"</g{opened.pop(link)}>", element, "whole")
        else:
            yield self.tag(f"<x{self.number(element, seen)}/>", element, "whole")

    def number(self, element: Element, seen: Counter[Hashable]) -> int:
        """Elements correspond by id, or else by the code that they hold, and then in order."""
        name = local_name(element)
        code = "" if name in WRAPPERS else all_text(element)
        identity = name, first_attribute(element, "x", "id", "mid") or code
        seen[identity] += 1
        key = identity, seen[identity]
        if key not in self.numbers:
            self.numbers[key] = next(self.unused)
        return self.numbers[key]

    def tag(self, tag: str, element: Element, part: Part) -> str:
        self.origins[tag] = element, part
        return tag


def flatten_pair(source: Element, target: Element) -> tuple[str, str]:
    inline = Inline(source, target)
    return inline.flatten(source), inline.flatten(target)
