"""Fill a PO file's untranslated entries, rewriting only their own lines."""

import re

from translate.lang.data import languages
from translate.storage import pypo

from tfnmt.base.languages import parse
from tfnmt.formats.po import Catalogue, Plurals, forms
from tfnmt.pretranslation.filling import Job, Outcome
from tfnmt.pretranslation.placeholders import Message, directive_pattern, translate_messages


def fill_po(job: Job) -> bytes:
    catalogue = Catalogue(job.path)
    job.check_languages(catalogue.source_lang, catalogue.target_lang)
    language = catalogue.target_lang or job.target_lang
    rule = "" if catalogue.plurals else usual_plural_rule(language)
    plurals = catalogue.plurals or Plurals.parse(rule)
    pending: list[tuple[pypo.pounit, list[Message]]] = []
    for unit in catalogue.messages:
        if unit.isobsolete():
            continue
        if reason := reason_to_leave(unit, plurals):
            job.count(reason)
        else:
            pending.append((unit, messages_for(unit, plurals)))
    translations = translate_messages((message for _, messages in pending for message in messages), job.translate)

    editor = Editor(catalogue)
    for unit, messages in pending:
        if all(message in translations for message in messages):
            editor.set_translation(unit, [translations[message] for message in messages])
            editor.mark_fuzzy(unit)
            job.count(Outcome.FILLED)
        else:
            job.count(Outcome.UNSAFE)
    encoding = catalogue.encoding
    if job.outcomes[Outcome.FILLED]:
        fields = {}
        if language and not catalogue.header.get("Language"):
            fields["Language"] = language.replace("-", "_")
        if rule and any(unit.hasplural() for unit, _ in pending):
            fields["Plural-Forms"] = rule
        is_declared = re.search(r"charset=(?!CHARSET)", catalogue.header.get("Content-Type", ""))
        if not is_declared or editor.text().encode(encoding, "ignore").decode(encoding) != editor.text():
            encoding, fields["Content-Type"] = "utf-8", "text/plain; charset=UTF-8"
        editor.set_header(fields)
    return editor.text().encode(encoding)


def usual_plural_rule(language: str | None) -> str:
    rules = {parse(code): f"nplurals={count}; plural={rule};" for code, (_, count, rule) in languages.items()}
    rules["zh"] = rules["zh-CN"]
    return rules.get(language) or rules.get(language.partition("-")[0], "") if language else ""


def reason_to_leave(unit: pypo.pounit, plurals: Plurals | None) -> Outcome | None:
    if any(forms(unit.target)):
        return Outcome.TRANSLATED
    if not unit.source.strip():
        return Outcome.BLANK
    # The parser drops the backslash from rarer escapes, such as \a and \033.
    if set(re.findall(r"\\(.)", "".join(unit.msgid + unit.msgid_plural))) - set('nrt"\\'):
        return Outcome.UNSAFE
    return Outcome.NO_PLURAL_RULE if unit.hasplural() and not plurals else None


def messages_for(unit: pypo.pounit, plurals: Plurals | None) -> list[Message]:
    """The text to translate for each msgstr."""
    directives = directive_pattern(re.findall(r"[\w+-]+", " ".join(unit.typecomments)))
    singular, *rest = (Message(text, directives) for text in forms(unit.source))
    if not (rest and plurals):
        return [singular]
    messages = rest * plurals.count
    # "One file" has no %d, so it cannot serve a form that also means 21.
    if plurals.singular is not None and (plurals.is_only_for_one or rest[0].accepts(singular.text)):
        messages[plurals.singular] = singular
    return messages


class Editor:
    """Changes to a catalogue's lines. Each line keeps its index, whatever it comes to hold."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.lines = list(catalogue.lines)
        self.newline = "\r\n" if self.lines and self.lines[0].endswith("\r\n") else "\n"

    def text(self) -> str:
        return self.catalogue.bom + "".join(self.lines)

    def first_line(self, unit: pypo.pounit, *starts: str) -> int:
        indices = range((unit.line_number or 1) - 1, len(self.lines))
        return next(index for index in indices if self.catalogue.lines[index].lstrip().startswith(starts))

    def field(self, keyword: str, text: str) -> str:
        return f"{keyword} {self.newline.join(pypo.quoteforpo(text))}{self.newline}"

    def set_translation(self, unit: pypo.pounit, texts: list[str]) -> None:
        start = self.first_line(unit, "msgstr")
        for index in range(start, len(self.lines)):
            line = self.catalogue.lines[index].lstrip()
            if line.startswith(("msgstr", '"')):
                self.lines[index] = ""
            elif line:
                break
        keyword = "msgstr[{}]" if unit.hasplural() else "msgstr"
        self.lines[start] = "".join(self.field(keyword.format(form), text) for form, text in enumerate(texts))

    def mark_fuzzy(self, unit: pypo.pounit) -> None:
        if unit.isfuzzy():
            return
        # Of several lines of flags, gettext may heed only the last.
        above = range(self.first_line(unit, "#", "msg"), self.first_line(unit, "msg"))
        if flags := [index for index in above if self.lines[index].startswith("#,")]:
            self.lines[flags[-1]] = "#, fuzzy," + self.lines[flags[-1]].removeprefix("#,")
        else:
            index = self.first_line(unit, "#|", "msg")
            self.lines[index] = f"#, fuzzy{self.newline}{self.lines[index]}"

    def set_header(self, fields: dict[str, str]) -> None:
        if not fields:
            return
        text = "".join(f"{name}: {value}\n" for name, value in (self.catalogue.header | fields).items())
        if header := self.catalogue.store.header():
            self.set_translation(header, [text])
        else:
            self.lines[0] = f'msgid ""{self.newline}{self.field("msgstr", text)}{self.newline}{self.lines[0]}'
