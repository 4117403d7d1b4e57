"""Fill a PO file's entries, rewriting only their own lines."""

import re
from itertools import pairwise
from pathlib import Path

import polib
from babel.messages.pofile import normalize

from tfnmt.formats.plurals import Plurals, usual_rule
from tfnmt.formats.po import Catalogue, context_of, is_translated, shown, sources_of
from tfnmt.inference.results import Draft
from tfnmt.pretranslation.document import Document, Options, Outcome
from tfnmt.pretranslation.syntax import Message, declared_directives

# An extracted comment: editors show it to the translator, and the next msgmerge removes it.
NOTE = "#. tfnmt: "


class PoDocument(Document[polib.POEntry]):
    def __init__(self, path: Path, options: Options) -> None:
        super().__init__(path, options)
        self.catalogue = Catalogue(path)
        self.check_languages(self.catalogue.source_lang, self.catalogue.target_lang)
        self.language = self.catalogue.target_lang or options.target_lang
        self.added_rule = "" if self.catalogue.plurals else usual_rule(self.language)
        self.plurals = self.catalogue.plurals or Plurals.parse(self.added_rule)
        self.editor = Editor(self.catalogue)
        self.written: list[polib.POEntry] = []
        for entry in self.catalogue.messages:
            if reason := self.reason_to_leave(entry):
                self.outcomes[reason] += 1
            else:
                self.pending.append((entry, self.messages_of(entry)))

    def reason_to_leave(self, entry: polib.POEntry) -> Outcome | None:
        if is_translated(entry) and not (entry.fuzzy and self.options.replace_fuzzy):
            return Outcome.FUZZY if entry.fuzzy else Outcome.TRANSLATED
        if not entry.msgid.strip():
            return Outcome.BLANK
        # polib takes rarer escapes, such as \a and \033, for a backslash and text.
        if set(re.findall(r"\\(.)", self.editor.source_as_written(entry))) - set('nrt"\\'):
            return Outcome.UNSAFE
        return Outcome.NO_PLURAL_RULE if entry.msgid_plural and not self.plurals else None

    def messages_of(self, entry: polib.POEntry) -> list[Message]:
        only_one = self.plurals.singular if self.plurals and self.plurals.is_only_for_one else None
        context, declared = context_of(entry), declared_directives(entry.flags)
        return [
            Message(text, context, form, declared, counted=shown(entry.msgid_plural) if form == only_one else "")
            for form, text in sources_of(entry, self.plurals).items()
        ]

    def write(self, key: polib.POEntry, drafts: list[Draft]) -> bool:
        self.editor.set_translation(key.linenum, [draft.translation for draft in drafts], bool(key.msgid_plural))
        self.editor.set_comments(key, notes_on(min(drafts, key=lambda draft: draft.confidence)))
        self.written.append(key)
        return True

    def result(self) -> bytes:
        """The header changes only where the new text needs it."""
        header, encoding, fields = self.catalogue.header, self.catalogue.encoding, {}
        if self.written:
            if self.language and not header.get("Language"):
                fields["Language"] = self.language.replace("-", "_")
            if self.added_rule and any(entry.msgid_plural for entry in self.written):
                fields["Plural-Forms"] = self.added_rule
            text = self.editor.text()
            is_declared = re.search(r"charset=(?!CHARSET)", header.get("Content-Type", ""))
            if not is_declared or text.encode(encoding, "ignore").decode(encoding) != text:
                encoding, fields["Content-Type"] = "utf-8", "text/plain; charset=UTF-8"
        if fields:
            self.editor.set_header(header | fields)
        return self.editor.text().encode(encoding)


def notes_on(draft: Draft) -> list[str]:
    """What a reviewer should know of a draft, in lines."""
    notes = [f"{draft.band}, confidence {draft.confidence:.2f}"]
    if draft.match and draft.band != Outcome.KNOWN:
        notes.append(f"closest entry, similarity {draft.match.similarity:.2f}: {draft.match.source}")
        notes.append(f"its translation: {draft.match.target}")
    return [" ".join(note.split()) for note in notes]


class Editor:
    """Changes to a catalogue's lines. Each line keeps its index, whatever it comes to hold."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.bom = catalogue.bom
        self.original = [line.strip() for line in catalogue.lines]
        self.lines = list(catalogue.lines)
        self.newline = "\r\n" if self.lines and self.lines[0].endswith("\r\n") else "\n"

    def text(self) -> str:
        return self.bom + "".join(self.lines)

    def find(self, start: str, line_number: int) -> int:
        """The index of the first line with this start, from a line that is counted from 1 as polib does."""
        indices = range(max(line_number - 1, 0), len(self.lines))
        return next(index for index in indices if self.original[index].startswith(start))

    def source_as_written(self, entry: polib.POEntry) -> str:
        return "".join(self.original[self.find("msgid", entry.linenum) : self.find("msgstr", entry.linenum)])

    def field(self, keyword: str, text: str) -> str:
        return f"{keyword} {normalize(text)}\n".replace("\n", self.newline)

    def set_translation(self, line_number: int, texts: list[str], has_plural: bool = False) -> None:
        start = self.find("msgstr", line_number)
        for index in range(start, len(self.lines)):
            if self.original[index].startswith(("msgstr", '"')):
                self.lines[index] = ""
            elif self.original[index]:
                break
        keyword = "msgstr[{}]" if has_plural else "msgstr"
        self.lines[start] = "".join(self.field(keyword.format(form), text) for form, text in enumerate(texts))

    def set_comments(self, entry: polib.POEntry, notes: list[str]) -> None:
        """Add the notes and the fuzzy flag, and drop what described a translation that is now replaced."""
        start = end = self.find("msg", entry.linenum)
        while start and self.original[start - 1][:1] in ("#", "") and not self.original[start - 1].startswith("#~"):
            start -= 1
        comments = range(start, end)
        for index in comments:
            if self.original[index].startswith(NOTE) or (self.original[index][:2] == "#|" and is_translated(entry)):
                self.lines[index] = ""

        def first(*starts: str) -> int:
            return next((index for index in comments if self.original[index].startswith(starts)), end)

        # Of several lines of flags, gettext may heed only the last.
        flags = [index for index in comments if self.original[index].startswith("#,")]
        if not flags:
            self.lines[first("#|")] = f"#, fuzzy{self.newline}{self.lines[first('#|')]}"
        elif "fuzzy" not in self.original[flags[-1]]:
            self.lines[flags[-1]] = self.lines[flags[-1]].replace("#,", "#, fuzzy,", 1)
        place = first("#:", "#,", "#|")
        self.lines[place] = "".join(f"{NOTE}{note}{self.newline}" for note in notes) + self.lines[place]

    def set_header(self, fields: dict[str, str]) -> None:
        text = "".join(f"{name}: {shown(value)}\n" for name, value in fields.items())
        fields_only = [(index, line) for index, line in enumerate(self.original) if line[:1] not in ("#", "")]
        for (index, line), (_, following) in pairwise(fields_only):
            if line.split() == ["msgid", '""'] and following.startswith("msgstr"):
                self.set_translation(index + 1, [text])
                return
        self.lines[0] = f'msgid ""{self.newline}{self.field("msgstr", text)}{self.newline}{self.lines[0]}'
