"""Translate plain text line by line, or fill in the untranslated entries of a PO or XLIFF file.

tfnmt translate saved_models/en-de < in.txt > out.txt
tfnmt translate saved_models/en-de --input app.po --output app.de.po --glossary terms.csv
tfnmt translate grpc://localhost:8500/en-de --beam-size 1 < in.txt
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tfnmt.base.errors import UserError
from tfnmt.cli.arguments import MODEL_HELP, Parser, check_readable, check_writable, given_of, run_command
from tfnmt.config.reading import FormatConfig
from tfnmt.config.search import MAX_BEAM_SIZE, SearchConfig
from tfnmt.config.serving import ClientConfig


def parse(argv: Sequence[str] | None) -> tuple[argparse.Namespace, dict[str, Any]]:
    parser = Parser("translate", __doc__)
    parser.add_argument("model", help=MODEL_HELP)
    parser.add_argument("--input", type=Path, metavar="FILE", help="text, PO or XLIFF (default: standard input)")
    parser.add_argument("--output", type=Path, metavar="FILE", help="(default: standard output)")
    parser.add_argument(
        "--glossary", type=Path, metavar="FILE", help="CSV or TSV of terms and their required translations"
    )
    parser.add_argument("--n-best", type=int, metavar="N", help="write JSON Lines, with up to N scored translations")
    parser.add_argument("--alignments", action="store_true", help="add word alignments, as ' ||| 0-0 1-2'")
    parser.add_argument(
        "--heat-maps", type=Path, metavar="FILE", help="draw the first lines' attention in an HTML page"
    )
    parser.add_settings(SearchConfig)
    parser.add_settings(FormatConfig, only=("columns", "encoding"))
    parser.add_settings(ClientConfig)
    arguments = parser.parse_args(argv)
    settings = given_of(SearchConfig, arguments) | given_of(ClientConfig, arguments)
    if arguments.n_best is not None:
        if arguments.n_best < 1:
            raise UserError(f"--n-best must be at least 1, got {arguments.n_best}.")
        if arguments.n_best > SearchConfig.beam_size:
            settings.setdefault("beam_size", min(arguments.n_best, MAX_BEAM_SIZE))
    check_readable(arguments.input, arguments.glossary)
    check_writable(arguments.output, arguments.heat_maps)
    return arguments, settings


def main(argv: Sequence[str] | None = None) -> None:
    arguments, settings = parse(argv)
    reading = given_of(FormatConfig, arguments)

    from tfnmt.cli import translating
    from tfnmt.client.loading import load
    from tfnmt.pretranslation.documents import is_document

    source, output = arguments.input, arguments.output
    document = source and is_document(source)
    if document and (arguments.n_best or arguments.alignments or arguments.heat_maps):
        raise UserError("--n-best, --alignments and --heat-maps are for plain text, not PO or XLIFF.")
    if not document and source and output and output.exists() and output.samefile(source):
        raise UserError(f"--output {output} is the input, whose text would be lost. Choose another file.")
    if not document and output and is_document(output):
        raise UserError(f"--output {output} is named as PO or XLIFF, so --input must name such a file too.")
    with load(arguments.model, **settings) as translator:
        if arguments.glossary:
            translator.use_glossary(arguments.glossary, **reading)
        if document:
            translating.fill_document(translator, source, output)
        else:
            translating.translate_lines(translator, arguments, FormatConfig(**reading).encoding)


if __name__ == "__main__":
    run_command(main)
