"""Publish a run's best weights as a model's next version. Several runs make one ensemble.

tfnmt export runs/new --name en-de
tfnmt export runs/app --name app --memory locale/ --glossary terms.csv
tfnmt export runs/a runs/b --name ensemble
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from tfnmt.base import runtime
from tfnmt.base.errors import UserError
from tfnmt.cli.arguments import Parser, check_readable, given_of, run_command
from tfnmt.config.reading import FormatConfig
from tfnmt.config.search import SearchConfig
from tfnmt.config.training import ExportConfig


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = Parser("export", __doc__)
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN", help="a run's folder")
    parser.add_argument("--glossary", type=Path, metavar="FILE", help="CSV or TSV of terms to build into the model")
    parser.add_argument(
        "--memory",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="files or folders of approved translations to build into the model",
    )
    parser.add_argument(
        "--force",
        action="store_true",
        help="replace a model that is better, or has other languages, or a glossary or memory that the new one lacks",
    )
    parser.add_settings(ExportConfig)
    parser.add_settings(SearchConfig)
    parser.add_settings(FormatConfig, only=("columns", "encoding"))
    arguments = parser.parse_args(argv)
    if len(arguments.runs) > 1 and "name" not in arguments:
        raise UserError("An ensemble needs a --name.")
    check_readable(arguments.glossary)
    for path in arguments.memory:
        if not path.exists():
            raise UserError(f"{path} does not exist.")
    return arguments


def main(argv: Sequence[str] | None = None) -> None:
    arguments = parse(argv)
    place, search = ExportConfig(**given_of(ExportConfig, arguments)), given_of(SearchConfig, arguments)

    from tfnmt.base.console import note
    from tfnmt.base.files import explaining_full_disk
    from tfnmt.formats.terms import read_glossary
    from tfnmt.runs.folder import Run

    runs = [Run(folder) for folder in arguments.runs]
    (source_lang, target_lang), *_ = [run.languages for run in runs]
    for run in runs:
        run.check_has_checkpoint()
    reading: dict = {"source_lang": source_lang, "target_lang": target_lang} | given_of(FormatConfig, arguments)
    glossary = read_glossary(arguments.glossary, **reading) if arguments.glossary else {}
    base = Path(place.export_dir) / (place.name or runs[0].folder.resolve().name)

    runtime.start(only_translating=True)
    from tfnmt.exporting.release import assess, has_chosen_ranking, release
    from tfnmt.memory.building import read_memory
    from tfnmt.runs.restore import translator_of

    memory = read_memory(arguments.memory, **reading) if arguments.memory else None
    is_tuned = len(runs) == 1 and runs[0].outcome is not None
    tune = not is_tuned and not has_chosen_ranking(runs[0].record.given | search)
    new = assess(runs, translator_of(runs, search, glossary), tune, glossary, memory)
    note(f"New model   validation BLEU {new.card.bleu:.2f} ({new.card.bleu_signature})")
    with explaining_full_disk(base):
        print(release(new, base, arguments.force))


if __name__ == "__main__":
    run_command(main)
