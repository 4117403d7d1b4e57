"""Translate plain text line by line, or draft the messages of PO, XLIFF and JSON files.

tfnmt translate saved_models/en-de < in.txt > out.txt
tfnmt translate saved_models/en-de --input app.po --output app.de.po --glossary terms.csv
tfnmt translate saved_models/en-de --memory locale/ fixes.csv --input next/ --output drafts/
tfnmt translate grpc://localhost:8500/en-de --beam-size 1 < in.txt
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tfnmt.base.errors import UserError
from tfnmt.cli.arguments import MODEL_HELP, Parser, check_models, given_of, run_command
from tfnmt.config.reading import FormatConfig
from tfnmt.config.search import MAX_BEAM_SIZE, SearchConfig
from tfnmt.config.serving import ClientConfig


def parse(argv: Sequence[str] | None) -> tuple[argparse.Namespace, dict[str, Any]]:
    """The arguments, and those of them that are settings for loading the model."""
    parser = Parser("translate", __doc__)
    add = parser.add_argument
    add("model", help=MODEL_HELP)
    add("--input", type=Path, metavar="PATH", help="text, PO, XLIFF, JSON or a folder (default: standard input)")
    add("--output", type=Path, metavar="PATH", help="a file, or a folder for a folder (default: standard output)")
    add("--glossary", type=Path, metavar="FILE", help="CSV or TSV of terms and their required translations")
    paths: dict[str, Any] = {"type": Path, "nargs": "+", "action": "extend", "default": [], "metavar": "PATH"}
    add("--memory", **paths, help="approved translations, in files or folders that fit reads; the last named wins")
    add("--replace-fuzzy", action="store_true", help="redo fuzzy PO entries and unconfirmed XLIFF segments too")
    add("--min-confidence", type=float, default=0.0, metavar="X", help="leave out drafts below this, from 0 to 1")
    add("--n-best", type=int, metavar="N", help="write JSON Lines, with confidence and up to N scored translations")
    add("--alignments", action="store_true", help="add word alignments, as ' ||| 0-0 1-2'")
    add("--heat-maps", type=Path, metavar="FILE", help="draw the first lines' attention in an HTML page")
    parser.add_settings(SearchConfig)
    parser.add_settings(FormatConfig)
    parser.add_settings(ClientConfig)
    arguments = parser.parse_args(argv)
    settings = given_of(SearchConfig, arguments) | given_of(ClientConfig, arguments)
    if arguments.n_best is not None:
        if arguments.n_best < 1:
            raise UserError(f"--n-best must be at least 1, got {arguments.n_best}.")
        if arguments.n_best > SearchConfig.beam_size:
            settings.setdefault("beam_size", min(arguments.n_best, MAX_BEAM_SIZE))
    if not 0 <= arguments.min_confidence <= 1:
        raise UserError(f"--min-confidence must be from 0 to 1, got {arguments.min_confidence}.")
    if arguments.min_confidence and (arguments.n_best or arguments.alignments):
        raise UserError("--min-confidence does not go with --n-best or --alignments. --n-best gives each confidence.")
    return arguments, settings


def main(argv: Sequence[str] | None = None) -> None:
    arguments, settings = parse(argv)
    reading = given_of(FormatConfig, arguments)

    from tfnmt.base import runtime
    from tfnmt.cli import translating
    from tfnmt.client.loading import load

    translating.check_files(arguments)
    check_models(arguments.model)
    runtime.start(only_translating=True)
    with load(arguments.model, **settings) as translator:
        translating.translate(translator, arguments, FormatConfig(**reading))


if __name__ == "__main__":
    run_command(main)
