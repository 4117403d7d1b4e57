"""What `translate` does: it checks its files, and then fills documents or translates plain text."""

import argparse
from dataclasses import asdict, replace
from pathlib import Path

from tfnmt.base.console import note
from tfnmt.base.errors import UserError
from tfnmt.base.files import check_outputs
from tfnmt.base.languages import normalise
from tfnmt.cli.arguments import check_readable, check_writable
from tfnmt.cli.streaming import translate_lines
from tfnmt.client.translator import Translator
from tfnmt.config.reading import FormatConfig
from tfnmt.formats.direction import conflict, describe
from tfnmt.formats.folders import expand_folders
from tfnmt.formats.names import Format, format_of
from tfnmt.pretranslation import plain_text
from tfnmt.pretranslation.document import Options
from tfnmt.pretranslation.files import fill_file, fill_tree, is_document, mirrored


def is_plain(source: Path | None) -> bool:
    return not (source and (source.is_dir() or is_document(source)))


def check_files(arguments: argparse.Namespace) -> None:
    """Refuse what cannot work, or would lose a file, before the model takes its seconds to load."""
    source, output = arguments.input, arguments.output
    others = expand_folders(filter(None, [arguments.glossary, *arguments.memory]))
    check_readable(*others, None if source and source.is_dir() else source)
    if Path(arguments.model).exists():
        others.append(Path(arguments.model))

    if is_plain(source):
        if source:
            plain_text.check_name(source)
        if output and format_of(output) in (Format.PO, Format.XLIFF):
            raise UserError(f"--output {output} is named as PO or XLIFF, so --input must name such a file too.")
        if arguments.replace_fuzzy:
            raise UserError("--replace-fuzzy is for PO and XLIFF files, not plain text.")
        check_writable(output, arguments.heat_maps)
        check_outputs([output, arguments.heat_maps], [source, *others])
        return

    if arguments.n_best or arguments.alignments or arguments.heat_maps:
        raise UserError("--n-best, --alignments and --heat-maps are for plain text, not PO, XLIFF or JSON.")
    if not source.is_dir():
        check_writable(output)
        if output and format_of(output) not in (format_of(source), Format.TEXT):
            raise UserError(f"{source} is {format_of(source).value}, and so is its translation. Rename {output}.")
        outputs = {source: output} if output else {}
    elif not output or output.is_file():
        raise UserError(f"{source} is a folder, so --output must name one. Name the same to fill its files in place.")
    else:
        outputs = {path: place for path, place in mirrored(source, output).items() if is_document(path)}
    # A JSON output keeps the translations that it has, so it is filled in place whatever its source.
    filled = [(place if format_of(path) is Format.JSON else path, place) for path, place in outputs.items()]
    check_outputs([], [*outputs, *others], filled)


def translate(translator: Translator, arguments: argparse.Namespace, reading: FormatConfig) -> None:
    reading = with_languages(reading, translator.languages)
    if arguments.glossary:
        translator.use_glossary(arguments.glossary, **asdict(reading))
    if arguments.memory:
        translator.use_memory(arguments.memory, **asdict(reading))
    if is_plain(arguments.input):
        translate_lines(translator, arguments, reading.encoding)
        return
    options = Options(
        source_lang=reading.source_lang,
        target_lang=reading.target_lang,
        replace_fuzzy=arguments.replace_fuzzy,
        min_confidence=arguments.min_confidence,
        encoding=reading.encoding,
    )
    if not arguments.input.is_dir():
        note(str(fill_file(arguments.input, arguments.output, translator.drafts, options)))
        return
    report = fill_tree(mirrored(arguments.input, arguments.output), translator.drafts, options)
    for error in report.errors:
        note(f"Not written: {error}")
    note(str(report))
    if report.errors:
        raise UserError(f"{len(report.errors):,} of the files failed, and {len(report.written):,} were written.")
    if not report.written:
        raise UserError(f"{arguments.input} holds no PO, XLIFF or JSON message file that this model can fill.")


def with_languages(reading: FormatConfig, model: tuple[str | None, str | None]) -> FormatConfig:
    """The model's languages, or the more exact ones that the user gave, as zh-TW for zh."""
    given = reading.source_lang, reading.target_lang
    source, target = (code and normalise(code) for code in (given[0] or model[0], given[1] or model[1]))
    if conflict(source, model[0]) or conflict(target, model[1]):
        raise UserError(f"The model translates {describe(*model)}, not {describe(source, target)}.")
    return replace(reading, source_lang=source, target_lang=target)
