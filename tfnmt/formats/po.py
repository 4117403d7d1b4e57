"""Gettext catalogues, and pairs from them."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from statistics import fmean

import polib

from tfnmt.base.errors import UserError
from tfnmt.base.languages import parse
from tfnmt.formats.direction import Direction, OtherLanguages, agree
from tfnmt.formats.entries import Entry, Skipped, entry
from tfnmt.formats.lines import open_bytes, wrong_line_ends
from tfnmt.formats.names import language_in_name
from tfnmt.formats.plurals import Plurals

HEADER_BYTES = 100_000
CHARSET = re.compile(rb'(?:"|\\n)Content-Type:[^"\n]*charset=\s*(?!CHARSET)([\w.:-]+)')
LANGUAGE = re.compile(rb'(?:"|\\n)Language: *([\w@.-]+)')
FIELD = re.compile(r'(msgctxt|msgid|msgid_plural|msgstr|msgstr\[\d\])?\s*("(?:[^"\\]|\\.)*+")')
# polib ends a line at each of these, so they pass through it as surrogates, which no decoded text holds.
FALSE_LINE_ENDS = "\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"
HIDE = {ord(character): 0xDC00 + number for number, character in enumerate(FALSE_LINE_ENDS)}
SHOW = {surrogate: character for character, surrogate in HIDE.items()}


class Catalogue:
    """A PO file's entries, beside the lines that they came from."""

    def __init__(self, path: Path) -> None:
        with open_bytes(path) as stream:
            data = stream.read()
        declared = CHARSET.search(data, 0, HEADER_BYTES)
        self.encoding = declared[1].decode() if declared else "utf-8"
        text = decode(path, data, self.encoding)
        if "\rmsgid " in text:
            raise wrong_line_ends(path)
        self.bom = "\ufeff" if text.startswith("\ufeff") else ""
        self.lines: list[str] = re.findall(r"[^\n]*\n|[^\n]+", text.removeprefix(self.bom))
        try:
            parsed = polib.pofile("\n".join(checked_lines(path, self.lines)), encoding="utf-8")
        except OSError as error:
            raise invalid(path, re.findall(r"\d+", str(error))[-1]) from None
        self.header: dict[str, str] = parsed.metadata
        self.messages: list[polib.POEntry] = [message for message in parsed if message.msgid]
        self.obsolete = sum(line.startswith("#~ msgid ") for line in self.lines)
        self.source_lang = parse(self.header.get("X-Source-Language", ""))
        self.target_lang = parse(self.header.get("Language", ""))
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


def invalid(path: Path, line: int | str) -> UserError:
    return UserError(f"{path} is not valid PO at line {line}. Check it with msgfmt.")


def checked_lines(path: Path, lines: list[str]) -> list[str]:
    """The lines as polib wants them, with no comments but flags. It would misread the faults that this refuses."""
    checked, flags = [""] * len(lines), dict[int, str]()
    unanswered = 0  # the line of a msgid whose msgstr has not come yet
    for index, line in enumerate(map(str.strip, lines)):
        if line.startswith("#,") and not unanswered:
            flags[index] = f"#, {hidden(line[2:])}"
        elif line.startswith("#~"):  # the flags were an obsolete entry's
            flags.clear()
        elif line and not line.startswith("#"):
            if not (field := FIELD.fullmatch(line)):
                raise invalid(path, index + 1)
            keyword = field[1] or ""
            if unanswered and keyword in ("msgctxt", "msgid"):
                break
            if keyword == "msgid" or keyword.startswith("msgstr"):
                unanswered = index + 1 if keyword == "msgid" else 0
            checked[index] = f"{keyword} {hidden(field[2])}"
            while flags:
                place, written = flags.popitem()
                checked[place] = written
    if unanswered:
        raise UserError(f"{path}, line {unanswered}, has an entry with no msgstr. Add one.")
    return checked


def hidden(text: str) -> str:
    return text if text.isprintable() else text.translate(HIDE)


def shown(text: str) -> str:
    return text if text.isprintable() else text.translate(SHOW)


def context_of(message: polib.POEntry) -> str:
    return shown(message.msgctxt or "")


def sources_of(message: polib.POEntry, plurals: Plurals | None) -> dict[int | None, str]:
    """The text that each plural form translates. An entry with no plural has the one form None."""
    if not message.msgid_plural:
        return {None: shown(message.msgid)}
    count = len(message.msgstr_plural)
    plurals = plurals or Plurals(count, 0 if count > 1 else None, is_only_for_one=True)
    return {form: shown(plurals.source_of(form, message.msgid, message.msgid_plural)) for form in range(plurals.count)}


def target_of(message: polib.POEntry, form: int | None) -> str:
    return shown(message.msgstr if form is None else message.msgstr_plural.get(form, ""))


def is_translated(message: polib.POEntry) -> bool:
    return bool(message.msgstr) or any(message.msgstr_plural.values())


def catalogue_language(path: Path) -> str | None:
    """The language in a catalogue's header, or else in its path, without reading its entries."""
    with open_bytes(path) as stream:
        stated = LANGUAGE.search(stream.read(HEADER_BYTES))
    return (stated and parse(stated[1].decode())) or language_in_name(path)


def restates_its_sources(messages: list[polib.POEntry]) -> bool:
    """Whether the translations are in the language of the msgids, as those of an en_GB catalogue are."""
    sample = [(message.msgid[:200], message.msgstr[:200]) for message in messages if message.msgstr][:50]
    return bool(sample) and fmean(SequenceMatcher(None, *pair).ratio() for pair in sample) > 0.8


def read_po(path: Path, direction: Direction, is_named: bool) -> Iterator[Entry]:
    """A catalogue that was only found in a folder may take its language from its path."""
    language = None if is_named else catalogue_language(path)
    if not direction.is_backward(None, language) and not agree(language, "en") and direction.target.given:
        direction.check(path, None, language)  # before the work of reading it
    catalogue = Catalogue(path)
    language = catalogue.target_lang or language
    swapped = direction.is_backward(catalogue.source_lang, language)
    # Few catalogues say what language their msgids are in.
    if not is_named and (swapped or agree(language, "en")) and restates_its_sources(catalogue.messages):
        raise OtherLanguages(f"{path} has {language} on both sides.", is_unwanted=True)
    if any(map(is_translated, catalogue.messages)):
        direction.orient(path, catalogue.source_lang, language)
    for message in catalogue.messages:
        if not is_translated(message):
            yield Skipped.UNTRANSLATED
        elif message.fuzzy:
            yield Skipped.FUZZY
        else:
            context = context_of(message)
            for form, source in sources_of(message, catalogue.plurals).items():
                yield entry(path, source, target_of(message, form), context=context, form=form, swapped=swapped)
    yield from [Skipped.OBSOLETE] * catalogue.obsolete
