"""Pre-translation of one file, or of a whole tree in one pass."""

import gzip
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from tfnmt.base.errors import UserError
from tfnmt.base.files import replacing
from tfnmt.formats.direction import OtherLanguages, closest_variants, conflict
from tfnmt.formats.folders import files_under
from tfnmt.formats.names import Format, format_of, format_suffix, is_gzipped, language_in_name
from tfnmt.formats.po import catalogue_language
from tfnmt.pretranslation.document import Document, Options, Outcome, summary
from tfnmt.pretranslation.drafting import Drafter, draft_messages
from tfnmt.pretranslation.fill_json import JsonDocument
from tfnmt.pretranslation.fill_po import PoDocument
from tfnmt.pretranslation.fill_xliff import XliffDocument

DOCUMENT_FORMATS = (Format.PO, Format.XLIFF, Format.JSON)
PROJECT_SETTINGS = re.compile(r"(package|package-lock|composer|manifest|angular|[jt]sconfig.*)\.json")
OTHER_LANGUAGES = "in other languages"


@dataclass
class Report:
    """What became of a job's entries, and of its files."""

    outcomes: Counter[Outcome] = field(default_factory=Counter)
    written: list[Path] = field(default_factory=list)
    passed_over: defaultdict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))  # by reason
    errors: list[UserError] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [
            f"Passed over, {reason}: {paths[0]}" + (f" and {len(paths) - 1:,} more." if paths[1:] else ".")
            for reason, paths in self.passed_over.items()
        ]
        return "\n".join([*lines, summary(self.outcomes)])


def is_document(path: Path) -> bool:
    return format_of(path) in DOCUMENT_FORMATS


def open_document(path: Path, output: Path | None, options: Options) -> Document:
    if format_of(path) is Format.JSON:
        return JsonDocument(path, options, output)
    return PoDocument(path, options) if format_of(path) is Format.PO else XliffDocument(path, options)


def fill_file(path: Path, output: Path | None, drafter: Drafter, options: Options) -> Report:
    """Fill a PO or XLIFF file, or translate a JSON one. An `output` of None is standard output."""
    report = Report()
    fill_documents({open_document(path, output, options): output}, drafter, report)
    if report.errors:
        raise report.errors[0]
    return report


def mirrored(folder: Path, output: Path) -> dict[Path, Path]:
    """Every file under `folder`, and its place under `output`. Drafts from an earlier call are not inputs."""
    is_inside = output.resolve() != folder.resolve() and output.resolve().is_relative_to(folder.resolve())
    files = [
        path for path in files_under(folder) if not (is_inside and path.resolve().is_relative_to(output.resolve()))
    ]
    return {path: output / path.relative_to(folder) for path in files}


def reason_to_pass_over(path: Path, output: Path, options: Options) -> str | None:
    if not is_document(path) or PROJECT_SETTINGS.fullmatch(path.name):
        return "not PO, XLIFF or JSON messages"
    if format_suffix(path) == ".pot":
        return "templates, of which msginit makes catalogues"
    if format_of(path) is Format.PO and conflict(catalogue_language(path), options.target_lang):
        return OTHER_LANGUAGES
    if format_of(path) is Format.JSON and conflict(language_in_name(path), options.source_lang):
        return OTHER_LANGUAGES
    if format_of(path) is Format.JSON and path.resolve() == output.resolve():
        return "JSON, which cannot be translated in place"
    return None


def fill_tree(outputs: Mapping[Path, Path], drafter: Drafter, options: Options) -> Report:
    """Fill those of the files that are in the model's languages. One that is faulty spoils no other."""
    report, documents = Report(), dict[Document, Path | None]()
    for path, output in outputs.items():
        try:
            if reason := reason_to_pass_over(path, output, options):
                report.passed_over[reason].append(path)
            else:
                documents[open_document(path, output, options)] = output
        except OtherLanguages:
            report.passed_over[OTHER_LANGUAGES].append(path)
        except UserError as error:
            report.errors.append(error)

    stated = {document: document.target_lang or language_in_path(document) for document in documents}
    wanted = closest_variants(set(filter(None, stated.values())), options.target_lang)
    if len(wanted) > 1 and not options.target_lang:
        raise UserError(f"The files are for {', '.join(sorted(wanted))}. Name the model's with --target-lang.")
    for document, language in stated.items():
        if language and language not in wanted:
            report.passed_over[OTHER_LANGUAGES].append(document.path)
            del documents[document]
    fill_documents(documents, drafter, report)
    return report


def language_in_path(document: Document) -> str | None:
    return catalogue_language(document.path) if isinstance(document, PoDocument) else None


def fill_documents(outputs: Mapping[Document, Path | None], drafter: Drafter, report: Report) -> None:
    messages = dict.fromkeys(message for document in outputs for _, forms in document.pending for message in forms)
    with tqdm(total=len(messages), unit=" strings", disable=None, leave=False) as bar:
        drafted = draft_messages(messages, drafter, bar.update)
    for document, output in outputs.items():
        try:
            save(document.fill(drafted), output)
        except UserError as error:
            report.errors.append(error)
        else:
            report.outcomes += document.outcomes
            report.written.append(output or document.path)


def save(data: bytes, output: Path | None) -> None:
    if output is None:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
        return
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with replacing(output) as draft:
            draft.write_bytes(gzip.compress(data) if is_gzipped(output) else data)
    except OSError as error:
        raise UserError(f"Cannot write {output}: {error.strerror or error}.") from None
