"""The segments of XLIFF 1.2 and 2.0, and pairs from them."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from tfnmt.base.errors import UserError
from tfnmt.base.languages import parse
from tfnmt.base.writing_systems import UNSPACED_CHARACTERS
from tfnmt.formats.direction import Direction
from tfnmt.formats.entries import Entry, Skipped, entry
from tfnmt.formats.lines import open_bytes
from tfnmt.formats.xml.inline import TAG, Scopes, flatten_pair, with_protection
from tfnmt.formats.xml.parsing import Element, finished_elements, first_attribute, local_name

XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
TRADOS = "{http://sdl.com/FileTypes/SdlXliff/1.0}"
MEMOQ = "{MQXliff}"
PHRASE = "{http://www.memsource.com/mxlf/2.0}"
SEGMENT_MARKS = ".//{*}mrk[@mtype='seg']"

NEW_STATES = {"new", "needs-translation", "initial"}
CONFIRMED_STATES = {"final", "signed-off", "reviewed"}
REVIEW_SUBSTATE = "tfnmt:needs-review"  # XLIFF 2.0 leaves such states to each tool
LINE_BREAK_IN_CHINESE = re.compile(rf"(?<=[{UNSPACED_CHARACTERS}])\n(?=[{UNSPACED_CHARACTERS}])")


class State(Enum):
    UNTRANSLATED = auto()
    DRAFT = auto()  # it awaits review, as a fuzzy entry of a PO file does
    FINISHED = auto()


@dataclass(frozen=True)
class Segment:
    """A <segment> of version 2.0; in 1.2 a marked sentence of a <trans-unit>, or else the whole unit."""

    unit: Element  # <trans-unit> or <unit>
    holder: Element  # the parent of <source>: the <trans-unit>, or the <segment>
    source: Element  # <source>, or a <mrk> in <seg-source>
    target: Element | None  # <target>, or a <mrk> in it
    scopes: Scopes  # what translate="no" says where the segment begins
    trados: Element | None = None  # its <sdl:seg>

    @property
    def is_version_2(self) -> bool:
        return self.holder is not self.unit

    @property
    def is_marked(self) -> bool:
        return local_name(self.source) == "mrk"

    @property
    def context(self) -> str:
        return first_attribute(self.unit, "resname", "name", "id") or ""

    @cached_property
    def is_translatable(self) -> bool:
        """Whether any of it lies outside translate="no"."""
        if not any(self.scopes.values()):
            return True
        pieces = with_protection(self.source, dict(self.scopes))
        return any(isinstance(piece, str) and piece.strip() and not is_protected for is_protected, piece in pieces)

    @property
    def is_locked(self) -> bool:
        """Whether a translation tool forbids changes. What it holds may still be a finished translation."""
        locks = [self.unit.get(f"{MEMOQ}locked"), self.unit.get(f"{PHRASE}locked")]
        locks += [] if self.trados is None else [self.trados.get("locked")]
        return any(lock and lock.lower() in ("true", "locked", "1") for lock in locks)

    @property
    def is_confirmed(self) -> bool | None:
        """Whether someone has accepted the target, by the tool's own attribute; None if there is none."""
        if self.trados is not None:
            return self.trados.get("conf", "").startswith(("Translated", "Approved"))
        if status := self.unit.get(f"{MEMOQ}status"):
            return status.endswith(("Confirmed", "Proofread"))
        if level := self.unit.get(f"{PHRASE}confirmed"):
            return level not in ("0", "false")
        return True if self.unit.get("approved") == "yes" or self.stated in CONFIRMED_STATES else None

    @cached_property
    def stated(self) -> str:
        """The standard's `state` attribute."""
        bearer = self.holder if self.is_version_2 else self.holder.find("{*}target")
        return "" if bearer is None else bearer.get("state", "")

    @cached_property
    def pair(self) -> tuple[str, str]:
        """The source and the target as text."""
        source, target = flatten_pair(self.source, self.source if self.target is None else self.target, self.scopes)
        return self.unwrapped(source), "" if self.target is None else self.unwrapped(target)

    @cached_property
    def state(self) -> State:
        confirmed, (source, target) = self.is_confirmed, self.pair
        if confirmed:
            return State.FINISHED
        if not target.strip() or (TAG.sub("", source).strip() and not TAG.sub("", target).strip()):
            return State.UNTRANSLATED
        is_new = confirmed is False or self.stated in NEW_STATES
        # In version 2.0 no state means initial, though many tools leave it so in what they have translated.
        if source.split() == target.split() and (is_new or (self.is_version_2 and not self.stated)):
            return State.UNTRANSLATED
        is_ours = self.stated == "translated" and self.holder.get("subState") == REVIEW_SUBSTATE
        return State.DRAFT if is_new or is_ours or self.stated.startswith("needs-") else State.FINISHED

    def unwrapped(self, text: str) -> str:
        """Without xml:space="preserve", a line break is only the file's layout. A blank line still parts paragraphs."""
        if "\n" not in text or self.trados is not None or inherited(self.source, XML_SPACE) == "preserve":
            return text
        lines = "\n".join(line.strip(" \t") for line in text.split("\n")).strip("\n")
        paragraphs = re.split(r"\n{2,}", LINE_BREAK_IN_CHINESE.sub("", lines))
        return "\n\n".join(paragraph.replace("\n", " ") for paragraph in paragraphs)


def inherited(element: Element, attribute: str) -> str | None:
    return next((found.get(attribute) for found in (element, *element.iterancestors()) if found.get(attribute)), None)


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


def segments(path: Path, section: Element) -> Iterator[Segment]:
    for unit in section.iter("{*}trans-unit", "{*}unit"):
        scopes: Scopes = {unit: inherited(unit, "translate") == "no"}
        if local_name(unit) == "trans-unit":
            yield from segments_of_version_1(unit, source_in(path, unit), scopes)
            continue
        for holder in unit.iterchildren("{*}segment", "{*}ignorable"):
            source = source_in(path, holder)
            if local_name(holder) == "segment":
                yield Segment(unit, holder, source, holder.find("{*}target"), dict(scopes))
            deque(with_protection(source, scopes), maxlen=0)  # what it leaves open applies to the next


def source_in(path: Path, holder: Element) -> Element:
    source = holder.find("{*}source")
    if source is None:
        raise UserError(f"{path}, line {holder.sourceline}, has a unit with no <source>. Add or remove it.")
    return source


def marks_in(element: Element | None) -> dict[str, Element]:
    return {} if element is None else {mark.get("mid", ""): mark for mark in element.iterfind(SEGMENT_MARKS)}


def segments_of_version_1(unit: Element, source: Element, scopes: Scopes) -> list[Segment]:
    target = unit.find("{*}target")
    whole = Segment(unit, unit, source, target, scopes)
    sources, targets = marks_in(unit.find("{*}seg-source")), marks_in(target)
    if not sources or (not targets and whole.state is not State.UNTRANSLATED):
        return [whole]
    definitions = {found.get("id"): found for found in unit.iterfind(f"{TRADOS}seg-defs/{TRADOS}seg")}
    return [
        # Trados calls the halves of a split segment "1 a" and "1 b", and escapes the space in a mid.
        Segment(
            unit,
            unit,
            mark,
            targets.get(mid),
            scopes,
            definitions.get(mid.replace("_x0020_", " "), definitions.get(mid)),
        )
        for mid, mark in sources.items()
    ]


def read_xliff(path: Path, direction: Direction) -> Iterator[Entry]:
    with open_bytes(path) as stream:
        root = parse_xliff(path, stream)
    for section in sections(root):
        swapped = direction.orient(path, *languages_of(section))
        for segment in segments(path, section):
            if not segment.is_translatable:
                yield Skipped.LOCKED
            elif segment.state is State.UNTRANSLATED:
                yield Skipped.UNTRANSLATED
            elif segment.state is State.DRAFT:
                yield Skipped.FUZZY
            else:
                yield entry(path, *segment.pair, context=segment.context, swapped=swapped)
