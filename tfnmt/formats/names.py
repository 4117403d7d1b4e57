"""What a file's name says: its format, and perhaps its language."""

import re
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from tfnmt.base.errors import UserError
from tfnmt.base.languages import is_widespread, likely_code


class Format(Enum):
    TEXT = "text"
    TABLE = "a table"
    JSON_LINES = "JSON Lines"
    JSON = "JSON"  # messages by key, or JSON Lines under the shorter name
    PO = "PO"
    TMX = "TMX"
    XLIFF = "XLIFF"
    UNSUPPORTED = "unsupported"


def by_suffix[Value](*groups: tuple[str, Value]) -> dict[str, Value]:
    return {suffix: value for suffixes, value in groups for suffix in suffixes.split()}


FORMATS: dict[str, Format] = by_suffix(
    (".csv .tsv .tab", Format.TABLE),
    (".jsonl .ndjson", Format.JSON_LINES),
    (".json", Format.JSON),
    (".po .pot", Format.PO),
    (".tmx", Format.TMX),
    (".xlf .xliff .sdlxliff .mqxliff .mxliff", Format.XLIFF),
)
TO_PO = "Convert it to PO with {}"
TO_XLIFF = "Convert it to XLIFF with a translation tool, or with Okapi's `tikal -x`"
# Files that are never read as sentences: what each is, and the way to convert it.
NOT_TEXT: dict[str, tuple[str, str]] = by_suffix(
    (".mo .gmo", ("a compiled catalogue", TO_PO.format("gettext's `msgunfmt FILE.mo -o FILE.po`"))),
    (".xlsx .xls .ods .numbers", ("a spreadsheet", "Save the sheet as CSV UTF-8")),
    (".zip .tar .tgz .7z .rar .sdlppx .sdlrpx .mqxlz", ("an archive", "Unpack it, and give the files or their folder")),
    (".bz2 .xz .zst", ("compressed", "Unpack it; only gzip (.gz) is read as it is")),
    (".sdltm", ("a Trados memory", "Export it as TMX")),
    (".pdf .doc .rtf", ("a formatted document", "Save its text as UTF-8")),
    (".docx .pptx .odt .idml", ("a formatted document", TO_XLIFF)),
)
UNSUPPORTED = NOT_TEXT | by_suffix(
    (".tbx", ("a term base", "Export it as CSV")),
    (".xml", ("XML", TO_PO.format("translate-toolkit's `android2po`, or name it .tmx or .xlf if it is one of those"))),
    (".html .htm .xhtml .sgm", ("markup", TO_PO.format("translate-toolkit's `html2po`"))),
    (".md .markdown .mdx", ("Markdown", TO_PO.format("translate-toolkit's `md2po`"))),
    (".rst", ("reStructuredText", TO_PO.format("`sphinx-build -b gettext`"))),
    (".properties .strings", ("a file of keys and values", TO_PO.format("translate-toolkit's `prop2po`"))),
    (".yaml .yml", ("YAML", TO_PO.format("translate-toolkit's `yaml2po`"))),
    (".srt .vtt", ("subtitles", TO_PO.format("translate-toolkit's `sub2po`"))),
    (".arb .json5 .jsonc", ("a dialect of JSON", "Save its messages as plain JSON, in a .json file")),
    (".xcstrings .stringsdict", ("Xcode's own", "Export it as XLIFF with `xcodebuild -exportLocalizations`")),
    (".resx .resw .ini .toml .ftl .php .js .tex .adoc .svg", ("a structured file", TO_XLIFF)),
)


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def format_suffix(path: Path) -> str:
    """The suffix that names the format: .tmx for both memory.TMX and memory.tmx.gz."""
    return (path.with_suffix("") if is_gzipped(path) else path).suffix.lower()


def format_of(path: Path) -> Format:
    suffix = format_suffix(path)
    return Format.UNSUPPORTED if suffix in UNSUPPORTED else FORMATS.get(suffix, Format.TEXT)


def check_supported(path: Path) -> None:
    if format_of(path) is Format.UNSUPPORTED:
        what, remedy = UNSUPPORTED[format_suffix(path)]
        raise UserError(f"{path} is {what}, which tfnmt does not read. {remedy}.")


class Labelled(NamedTuple):
    """A path that names a language."""

    language: str
    family: str  # the path with * for the language, which the same file in other languages shares


def label_of(path: Path) -> Labelled | None:
    """The language of train.en, news.deu.txt, de.json, app_zh_CN.json, de/common.json or de/LC_MESSAGES/app.po."""
    in_name = label_in_name(path)
    folder = path.parent.parent if path.parent.name == "LC_MESSAGES" else path.parent
    if format_of(path) is Format.TEXT or not (code := likely_code(folder.name)):
        return in_name
    # Both may look like a language. mt/en.json is not Maltese, and de/how-to.json is not Tongan.
    if in_name and folder == path.parent and is_widespread(in_name.language) > is_widespread(code):
        return in_name
    return Labelled(code, str(folder.parent / "*" / path.relative_to(folder)).removesuffix(".gz"))


def label_in_name(path: Path) -> Labelled | None:
    stem, dot, suffix = re.sub(r"(?i)(\.txt)?(\.gz)?$", "", path.name).rpartition(".")
    if format_of(path) is Format.TEXT:
        code = likely_code(suffix) if dot else None
        return Labelled(code, str(path.parent / f"{stem}.*")) if code else None
    for boundary in re.finditer(r"^|[._-]", stem):  # the longest ending first, so that zh_TW is not Twi
        if code := likely_code(stem[boundary.end() :]):
            return Labelled(code, str(path.parent / f"{stem[: boundary.end()]}*.{suffix}"))
    return None


def language_in_name(path: Path) -> str | None:
    label = label_of(path)
    return label.language if label else None
