"""Publish a run's best weights as a model's next version. Several runs make one ensemble.

tfnmt export runs/new --name en-de
tfnmt export runs/a runs/b --name ensemble
"""

from collections.abc import Sequence
from pathlib import Path

from tfnmt.base import runtime
from tfnmt.base.errors import UserError
from tfnmt.cli.arguments import Parser, check_readable, given_of, run_command
from tfnmt.config.reading import FormatConfig
from tfnmt.config.search import SearchConfig
from tfnmt.config.training import ExportConfig


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("export", __doc__)
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN", help="a run's folder")
    parser.add_argument("--glossary", type=Path, metavar="FILE", help="CSV or TSV of terms to build into the model")
    parser.add_argument("--force", action="store_true", help="replace a model with other languages or a higher BLEU")
    parser.add_settings(ExportConfig)
    parser.add_settings(SearchConfig)
    parser.add_settings(FormatConfig, only=("columns", "encoding"))
    arguments = parser.parse_args(argv)
    place, search = ExportConfig(**given_of(ExportConfig, arguments)), given_of(SearchConfig, arguments)
    if len(arguments.runs) > 1 and not place.name:
        raise UserError("An ensemble needs a --name.")
    check_readable(arguments.glossary)

    from tfnmt.formats.terms import read_glossary
    from tfnmt.runs.folder import Run

    runs = [Run(folder) for folder in arguments.runs]
    (source_lang, target_lang), *_ = [run.languages for run in runs]
    reading: dict = {"source_lang": source_lang, "target_lang": target_lang} | given_of(FormatConfig, arguments)
    glossary = read_glossary(arguments.glossary, **reading) if arguments.glossary else {}
    base = Path(place.export_dir) / (place.name or runs[0].folder.resolve().name)

    runtime.start(only_translating=True)
    from tfnmt.exporting.release import release

    print(release(runs, search, glossary, base, arguments.force))


if __name__ == "__main__":
    run_command(main)
