"""Fill an XLIFF file segment by segment, rewriting only targets, their states and our notes on them."""

import io
from collections import defaultdict
from itertools import count
from pathlib import Path
from typing import NamedTuple

from tfnmt.base.errors import UserError
from tfnmt.formats import xliff
from tfnmt.formats.lines import open_bytes
from tfnmt.formats.xliff import MEMOQ, REVIEW_SUBSTATE, XML_SPACE, Segment, State, marks_in
from tfnmt.formats.xml.editor import Attributes, XmlEditor, named_like, new_element, with_attributes, with_content
from tfnmt.formats.xml.inline import TAG, Inline
from tfnmt.formats.xml.parsing import Element
from tfnmt.inference.results import Draft
from tfnmt.pretranslation.document import Document, Options, Outcome
from tfnmt.pretranslation.syntax import Message

ORIGIN, MEMORY_ORIGIN = "tfnmt", "tfnmt memory"
MATCHES = "urn:oasis:names:tc:xliff:matches:2.0"


class Pending(NamedTuple):
    segment: Segment
    inline: Inline


class Filled(NamedTuple):
    segment: Segment
    draft: Draft
    markup: str  # the translation, with the source's inline elements


class XliffDocument(Document[Pending]):
    def __init__(self, path: Path, options: Options) -> None:
        super().__init__(path, options)
        with open_bytes(path) as stream:
            data = stream.read()
        self.root = xliff.parse_xliff(path, io.BytesIO(data))
        try:
            self.editor = XmlEditor(data, self.root)
        except LookupError, UnicodeError:
            raise UserError(f"Cannot write in the encoding of {path}. Save it as UTF-8.") from None
        self.filled: defaultdict[Element, list[Filled]] = defaultdict(list)  # by unit
        for section in xliff.sections(self.root):
            self.check_languages(*xliff.languages_of(section))
            for segment in xliff.segments(path, section):
                inline = Inline(segment.source)
                text = segment.unwrapped(inline.flatten(segment.source, segment.scopes))
                if reason := self.reason_to_leave(segment, text):
                    self.outcomes[reason] += 1
                else:
                    self.pending.append((Pending(segment, inline), [Message(text, segment.context)]))

    def reason_to_leave(self, segment: Segment, text: str) -> Outcome | None:
        if segment.is_locked or not segment.is_translatable:
            return Outcome.LOCKED
        if not text.strip():
            return Outcome.BLANK
        if segment.state is State.FINISHED or (segment.state is State.DRAFT and is_beside_our_drafts(segment)):
            return Outcome.TRANSLATED
        return Outcome.FUZZY if segment.state is State.DRAFT and not self.options.replace_fuzzy else None

    def write(self, key: Pending, drafts: list[Draft]) -> bool:
        pieces = key.inline.unflatten(drafts[0].translation)
        if pieces is not None:
            self.filled[key.segment.unit].append(Filled(key.segment, drafts[0], self.editor.markup(pieces)))
        return pieces is not None

    def result(self) -> bytes:
        for unit, filled in self.filled.items():
            write_unit = write_version_2 if filled[0].segment.is_version_2 else write_version_1
            write_unit(self.editor, unit, filled)
        for section in xliff.sections(self.root):
            is_changed = any(unit in self.filled for unit in section.iter("{*}trans-unit", "{*}unit"))
            if is_changed and self.options.target_lang and not xliff.languages_of(section)[1]:
                name = "trgLang" if section is self.root else "target-language"
                self.editor.set_attributes(section, {name: self.options.target_lang})
        return self.editor.result()


def is_beside_our_drafts(segment: Segment) -> bool:
    """In 1.2 a whole unit has one state, so our draft of one sentence marks a person's next to it too."""
    drafted = {found.get("mid") for found in segment.unit.iterfind(f"{{*}}alt-trans[@origin='{ORIGIN}']")}
    return bool(drafted) and segment.source.get("mid") not in drafted


def percent(share: float) -> str:
    """Rounded down, since 100 tells a reviewer that there is nothing to check."""
    return str(int(100 * share + 1e-4))


def write_target(editor: XmlEditor, holder: Element, content: str, attributes: Attributes) -> Element:
    """Replace or add the <target> of a unit or segment. Returns the element that it ends at."""
    target = holder.find("{*}target")
    if target is not None:
        editor.replace(target, with_content(with_attributes(editor.written(target, "start"), attributes), content))
        return target
    source = (holder.findall("{*}seg-source") or holder.findall("{*}source"))[0]
    editor.insert_after(source, new_element(named_like(holder, "target"), content, attributes))
    return source


def content_of_version_1(editor: XmlEditor, unit: Element, filled: list[Filled]) -> str:
    """Each sentence goes into its own mark. A target that lacks the marks takes its frame from <seg-source>."""
    if not filled[0].segment.is_marked:
        return filled[0].markup
    segmented, target = unit.find("{*}seg-source"), unit.find("{*}target")
    sources, targets = marks_in(segmented), marks_in(target)
    marks = {mid: editor.written(mark, "whole") for mid, mark in targets.items()}
    for segment, _, markup in filled:
        mid = segment.source.get("mid", "")
        marks[mid] = with_content(editor.written(targets.get(mid, segment.source), "start"), markup)
    if targets.keys() >= sources.keys():
        return editor.content(target, {mark: marks[mid] for mid, mark in targets.items()})
    empty = {mid: with_content(editor.written(mark, "start"), "") for mid, mark in sources.items()}
    return editor.content(segmented, {mark: marks.get(mid, empty[mid]) for mid, mark in sources.items()})


def write_version_1(editor: XmlEditor, unit: Element, filled: list[Filled]) -> None:
    """Trados and memoQ have attributes of their own for a draft and its quality. Other files get the standard's."""
    content = content_of_version_1(editor, unit, filled)
    is_known = all(draft.band == Outcome.KNOWN for _, draft, _ in filled)
    if all(segment.trados is not None for segment, _, _ in filled):
        write_target(editor, unit, content, {})
        for segment, draft, _ in filled:
            origin = "tm" if draft.band == Outcome.KNOWN else "mt"
            state = {"conf": "Draft", "origin": origin, "origin-system": ORIGIN, "percent": percent(draft.confidence)}
            editor.set_attributes(segment.trados, state | {"text-match": None, "struct-match": None})
    elif unit.get(f"{MEMOQ}status"):
        write_target(editor, unit, content, {})
        prefix = next(prefix for prefix, namespace in unit.nsmap.items() if f"{{{namespace}}}" == MEMOQ)
        status = "PreTranslated" if is_known else "MachineTranslated"
        quality = percent(min(draft.confidence for _, draft, _ in filled))
        editor.set_attributes(unit, {f"{prefix}:status": status, f"{prefix}:percent": quality})
    else:
        state = {
            "state": "needs-review-translation",
            "state-qualifier": "tm-suggestion" if is_known else "mt-suggestion",
        }
        write_alternatives(editor, unit, filled, after=write_target(editor, unit, content, state))


def both_sides(editor: XmlEditor, unit: Element, source: str, target: str) -> str:
    """A suggestion's <source> and <target>, for a reviewer to read, and so without inline elements."""
    sides = {"source": source, "target": target}
    return "".join(
        new_element(named_like(unit, side), editor.escape(TAG.sub("", text))) for side, text in sides.items()
    )


def write_alternatives(editor: XmlEditor, unit: Element, filled: list[Filled], after: Element) -> None:
    """One <alt-trans> has the draft's confidence, and another the memory's closest entry."""
    name = named_like(unit, "alt-trans")
    mids = {segment.source.get("mid") for segment, _, _ in filled}
    for old in unit.iterfind("{*}alt-trans"):
        if old.get("origin") in (ORIGIN, MEMORY_ORIGIN) and old.get("mid") in mids:
            editor.remove(old)
    for segment, draft, markup in filled:
        mid = segment.source.get("mid")
        attributes = {"mid": mid, "origin": ORIGIN, "match-quality": percent(draft.confidence)}
        editor.insert_after(after, new_element(name, new_element(named_like(unit, "target"), markup), attributes))
        if (match := draft.match) and draft.band != Outcome.KNOWN:
            attributes = {"mid": mid, "origin": MEMORY_ORIGIN, "match-quality": percent(match.similarity)}
            editor.insert_after(
                after, new_element(name, both_sides(editor, unit, match.source, match.target), attributes)
            )


def write_version_2(editor: XmlEditor, unit: Element, filled: list[Filled]) -> None:
    """The confidence and the closest entry go in the standard's module of translation candidates."""
    taken = {element.get("id") for element in unit.iter("{*}*")}
    free_ids = (f"s{number}" for number in count(1) if f"s{number}" not in taken)
    existing = unit.find(f"{{{MATCHES}}}matches")
    name = "mtc:match" if existing is None else named_like(existing, "match")
    references, matches = set(), []
    for segment, draft, markup in filled:
        identifier = segment.holder.get("id") or next(free_ids)  # for a match to refer to
        editor.set_attributes(segment.holder, {"id": identifier, "state": "translated", "subState": REVIEW_SUBSTATE})
        space = segment.source.get(XML_SPACE)
        write_target(editor, segment.holder, markup, {"xml:space": space} if space else {})
        references.add(reference := f"#{identifier}")
        kind = "tm" if draft.band == Outcome.KNOWN else "mt"
        attributes = {"ref": reference, "type": kind, "origin": ORIGIN, "matchQuality": percent(draft.confidence)}
        matches.append(new_element(name, both_sides(editor, unit, segment.pair[0], draft.translation), attributes))
        if (match := draft.match) and draft.band != Outcome.KNOWN:
            attributes = {
                "ref": reference,
                "type": "tm",
                "origin": MEMORY_ORIGIN,
                "similarity": percent(match.similarity),
            }
            matches.append(new_element(name, both_sides(editor, unit, match.source, match.target), attributes))
    if existing is None:
        editor.insert_before(unit.find("{*}*"), new_element("mtc:matches", "".join(matches), {"xmlns:mtc": MATCHES}))
        return
    stale = [old for old in existing if old.get("origin") in (ORIGIN, MEMORY_ORIGIN) and old.get("ref") in references]
    kept = editor.content(existing, dict.fromkeys(stale, ""))
    editor.replace(existing, with_content(editor.written(existing, "start"), kept + "".join(matches)))
