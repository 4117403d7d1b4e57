"""Fill an XLIFF file's untranslated units, rewriting only their targets."""

import io
import re

from tfnmt.base.errors import UserError
from tfnmt.formats.lines import open_bytes
from tfnmt.formats.xliff import REVIEW_SUBSTATE, Unit, languages_of, parse_xliff, sections, units
from tfnmt.formats.xml.editor import XmlEditor, with_attributes
from tfnmt.formats.xml.inline import Inline
from tfnmt.pretranslation.filling import Job, Outcome
from tfnmt.pretranslation.placeholders import Message, translate_messages

XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


def fill_xliff(job: Job) -> bytes:
    with open_bytes(job.path) as stream:
        data = stream.read()
    root = parse_xliff(job.path, io.BytesIO(data))
    try:
        editor = XmlEditor(data, root)
    except (LookupError, UnicodeError):
        raise UserError(f"Cannot write in the encoding of {job.path}. Save it as UTF-8.") from None
    pending: list[tuple[Unit, Inline, Message]] = []
    for section in sections(root):
        source_lang, target_lang = languages_of(section)
        job.check_languages(source_lang, target_lang)
        pending_before = len(pending)
        for unit in units(job.path, section):
            inline = Inline(unit.source)
            text = inline.flatten(unit.source)
            if unit.is_locked:
                job.count(Outcome.LOCKED)
            elif not text.strip():
                job.count(Outcome.BLANK)
            elif not unit.is_untranslated or unit.element.get("approved") == "yes":
                job.count(Outcome.TRANSLATED)
            else:
                pending.append((unit, inline, Message(text)))
        if len(pending) > pending_before and job.target_lang and not target_lang:
            editor.set_attributes(section, {"trgLang" if section is root else "target-language": job.target_lang})
    translations = translate_messages((message for _, _, message in pending), job.translate)
    for unit, inline, message in pending:
        if message in translations:
            write_target(editor, unit, markup_for(editor, inline, translations[message]))
        job.count(Outcome.FILLED if message in translations else Outcome.UNSAFE)
    return editor.result()


def markup_for(editor: XmlEditor, inline: Inline, translation: str) -> str:
    """A translation as XML, with the source's inline elements in place of their tags."""
    return "".join(
        editor.written(*inline.origins[piece]) if piece in inline.origins else editor.escape(piece)
        for piece in re.split(r"(<[^<>]*>)", translation)
    )


def write_target(editor: XmlEditor, unit: Unit, markup: str) -> None:
    attributes = {}
    if unit.is_version_2:
        editor.set_attributes(unit.element, {"state": "translated", "subState": REVIEW_SUBSTATE})
        if space := unit.source.get(XML_SPACE):
            attributes["xml:space"] = space
    else:
        attributes = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
    prefix = (unit.element if unit.target is None else unit.target).prefix
    name = f"{prefix}:target" if prefix else "target"
    start_tag = f"<{name}>" if unit.target is None else editor.written(unit.target, "start")
    target = f"{with_attributes(start_tag, attributes)}{markup}</{name}>"
    if unit.target is None:
        editor.insert_after(unit.source, target)
    else:
        editor.replace(unit.target, target)
