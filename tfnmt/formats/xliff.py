"""The units of XLIFF 1.2 and 2.0, and pairs from them."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from tfnmt.base.errors import UserError
from tfnmt.base.languages import parse
from tfnmt.formats.direction import Direction
from tfnmt.formats.entries import Entry, Skipped, entry
from tfnmt.formats.lines import open_bytes
from tfnmt.formats.xml.inline import all_text, first_attribute, flatten_pair
from tfnmt.formats.xml.parsing import Element, finished_elements, local_name

XLIFF_SUFFIXES = {".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff"}
UNTRANSLATED_STATES = {"new", "needs-translation", "initial"}
REVIEW_SUBSTATE = "tfnmt:needs-review"  # XLIFF 2.0 leaves such states to each tool


@dataclass(frozen=True)
class Unit:
    """A <trans-unit> of version 1.2 or a <segment> of version 2.0."""

    element: Element
    source: Element  # the <seg-source>, if there is one
    target: Element | None

    @property
    def is_version_2(self) -> bool:
        return local_name(self.element) == "segment"

    @property
    def state(self) -> str:
        holder = self.element if self.is_version_2 else self.target
        return "" if holder is None else holder.get("state", "")

    @property
    def is_locked(self) -> bool:
        nearest = self.element.xpath("ancestor-or-self::*[@translate][1]/@translate")
        return nearest == ["no"]

    @property
    def is_untranslated(self) -> bool:
        """Whether the target is missing, empty, or a copy of the source that awaits translation."""
        if self.target is None:
            return True
        has_codes = any(local_name(child) != "mrk" for child in self.target.iterdescendants("{*}*"))
        if not all_text(self.target).strip() and (all_text(self.source).strip() or not has_codes):
            return True
        source, target = flatten_pair(self.source, self.target)
        return self.state in UNTRANSLATED_STATES and source.split() == target.split()

    @property
    def needs_review(self) -> bool:
        is_open = self.state.startswith("needs-") or self.state in UNTRANSLATED_STATES
        is_ours = self.state == "translated" and self.element.get("subState") == REVIEW_SUBSTATE
        return (is_open or is_ours) and self.element.get("approved") != "yes"


def parse_xliff(path: Path, stream: BinaryIO) -> Element:
    return deque(finished_elements(path, stream, "xliff"), maxlen=1).pop()


def sections(root: Element) -> list[Element]:
    """The elements that state languages: the root in 2.0, and each <file> in 1.2."""
    return [root] if root.get("version", "").startswith("2") else root.findall("{*}file")


def languages_of(section: Element) -> tuple[str | None, str | None]:
    source = first_attribute(section, "source-language", "srcLang")
    target = first_attribute(section, "target-language", "trgLang")
    target = target or "".join(section.xpath("(.//*[local-name()='trans-unit']/*[local-name()='target']/@xml:lang)[1]"))
    return parse(source or ""), parse(target)


def units(path: Path, section: Element) -> Iterator[Unit]:
    for element in section.iter("{*}trans-unit", "{*}segment"):
        sources = element.findall("{*}seg-source") or element.findall("{*}source")
        if not sources:
            raise UserError(f"{path}, line {element.sourceline}, has a unit with no <source>. Add or remove it.")
        yield Unit(element, sources[0], element.find("{*}target"))


def sentences(source: Element, target: Element) -> list[tuple[Element, Element]]:
    """A unit's sentences, where a translation tool has marked them, or else the whole unit."""
    marked = ".//{*}mrk[@mtype='seg']"
    targets = {mark.get("mid"): mark for mark in target.iterfind(marked)}
    shared = [mark for mark in source.iterfind(marked) if mark.get("mid") in targets]
    return [(mark, targets[mark.get("mid")]) for mark in shared] or [(source, target)]


def read_xliff(path: Path, direction: Direction) -> Iterator[Entry]:
    with open_bytes(path) as stream:
        root = parse_xliff(path, stream)
    for section in sections(root):
        swapped = direction.orient(path, *languages_of(section))
        for unit in units(path, section):
            if unit.is_locked:
                yield Skipped.LOCKED
            elif unit.target is None or unit.is_untranslated:
                yield Skipped.UNTRANSLATED
            elif unit.needs_review:
                yield Skipped.FUZZY
            else:
                for source, target in sentences(unit.source, unit.target):
                    yield entry(
                        path, *flatten_pair(source, target), context=unit.element.get("id", ""), swapped=swapped
                    )
