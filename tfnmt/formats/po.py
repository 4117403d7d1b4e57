"""Gettext catalogues, and pairs from them."""

import gettext
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from translate.storage import poparser, pypo

from tfnmt.base.errors import UserError
from tfnmt.base.languages import parse
from tfnmt.formats.direction import Direction
from tfnmt.formats.entries import Entry, Skipped, entry
from tfnmt.formats.lines import open_bytes, wrong_line_ends
from tfnmt.formats.names import language_in_name

HEADER_BYTES = 100_000
LANGUAGE = re.compile(rb'(?:"|\\n)Language: *([\w@.-]+)')
PO_SUFFIXES = {".po", ".pot"}
CHARSET = re.compile(rb'^"Content-Type:[^"]*charset=\s*(?!CHARSET)([\w.:-]+)', re.MULTILINE)


@dataclass(frozen=True)
class Plurals:
    """A language's plural forms."""

    count: int
    singular: int | None  # the form for 1, unless it is the only form
    is_only_for_one: bool  # Russian uses the singular for 21 too

    @staticmethod
    def parse(rule: str) -> "Plurals | None":
        """Read a Plural-Forms header; None if it is blank, a template's or broken."""
        if not (match := re.search(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)", rule)):
            return None
        try:
            form_for = gettext.c2py(match[2].strip())
            forms = [form_for(number) for number in range(200)]
        except (ValueError, ZeroDivisionError):
            return None
        count = int(match[1])
        singular = forms[1] if count > 1 and forms[1] in range(count) else None
        return Plurals(count, singular, forms.count(forms[1]) == 1)


class Catalogue:
    """A PO file's entries, beside the lines that they came from."""

    def __init__(self, path: Path) -> None:
        with open_bytes(path) as stream:
            data = stream.read()
        declared = CHARSET.search(data)
        self.encoding = declared[1].decode() if declared else "utf-8"
        text = decode(path, data, self.encoding)
        if "\rmsgid " in text:
            raise wrong_line_ends(path)
        self.bom = "\ufeff" if text.startswith("\ufeff") else ""
        self.lines = re.findall(r"[^\n]*\n|[^\n]+", text.removeprefix(self.bom))
        self.store = pypo.pofile(noheader=True)
        ended = [line.rstrip("\r\n") + "\n" for line in self.lines]
        state = poparser.PoParseState(ended, self.store.create_unit, "utf-8")
        try:
            poparser.parse_units(state, self.store)
        except (ValueError, IndexError, AttributeError):  # a broken plural raises the last
            raise UserError(
                f"{path} is not valid PO at or just above line {state.lineno}. Check it with msgfmt."
            ) from None
        for unit in self.store.units:
            if unit.msgid and not unit.msgstr:
                raise UserError(f"{path}, line {unit.line_number}, has an entry with no msgstr. Add one.")
        self.header: dict[str, str] = self.store.parseheader()
        self.messages = [unit for unit in self.store.units if unit.source]
        self.source_lang = parse(self.header.get("X-Source-Language", ""))
        self.target_lang = parse(self.header.get("Language") or self.store.gettargetlanguage() or "")
        self.plurals = Plurals.parse(self.header.get("Plural-Forms", ""))


def decode(path: Path, data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except LookupError:
        raise UserError(f"{path} declares an unknown charset, {encoding}. Correct its header.") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(
            f"{path}, line {line}, is not {encoding} text. Save it as UTF-8 with charset=UTF-8 in its "
            "header, which decides a PO file's encoding whatever --encoding says."
        ) from None


def forms(text: str) -> list[str]:
    """A message's plural forms, or the message alone."""
    return [str(form) for form in getattr(text, "strings", [text])]


def catalogue_language(path: Path) -> str | None:
    """The language in a catalogue's header, or else in its path, without reading its entries."""
    with open_bytes(path) as stream:
        stated = LANGUAGE.search(stream.read(HEADER_BYTES))
    return (stated and parse(stated[1].decode())) or language_in_name(path)


def read_po(path: Path, direction: Direction, is_named: bool) -> Iterator[Entry]:
    catalogue = Catalogue(path)
    singular = (catalogue.plurals and catalogue.plurals.singular) or 0
    if not any(any(forms(unit.target)) for unit in catalogue.messages):
        yield from (Skipped.UNTRANSLATED for _ in catalogue.messages)
        return
    language = catalogue.target_lang if is_named else catalogue_language(path)
    swapped = direction.orient(path, catalogue.source_lang, language)
    for unit in catalogue.messages:
        sources, targets, context = forms(unit.source), forms(unit.target), unit.getcontext()
        if unit.isobsolete():
            yield Skipped.OBSOLETE
        elif not any(targets):
            yield Skipped.UNTRANSLATED
        elif unit.isfuzzy():
            yield Skipped.FUZZY
        else:
            for index, target in enumerate(targets):
                source = sources[0 if index == singular and len(targets) > 1 else -1]
                form = index if unit.hasplural() else None
                yield entry(path, source, target, context=context, form=form, swapped=swapped)
