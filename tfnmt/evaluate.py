"""Score translations: BLEU, chrF and exact matches, with 95% intervals and significance against the first system.

tfnmt evaluate --hypotheses out.txt --references a.txt b.txt --json
tfnmt evaluate --model saved_models/en-de --source test.en --references test.de --report r.html
tfnmt evaluate --model runs/old runs/new --test test.tmx
tfnmt evaluate --model saved_models/app --memory locale/ --test next/ --report report.html
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from tfnmt.base import runtime
from tfnmt.base.errors import UserError
from tfnmt.base.files import check_outputs, replacing
from tfnmt.cli.arguments import MODEL_HELP, Parser, check_models, check_readable, check_writable, given_of, run_command
from tfnmt.config.reading import FormatConfig
from tfnmt.config.search import SearchConfig
from tfnmt.config.serving import ClientConfig
from tfnmt.config.training import BleuTokenizer
from tfnmt.formats.folders import expand_folders


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = Parser("evaluate", __doc__)
    several: dict = {"nargs": "+", "action": "extend", "default": []}
    files: dict = several | {"type": Path, "metavar": "FILE"}
    parser.add_argument("--hypotheses", **files, help="each system's translations, one a line")
    parser.add_argument("--model", **several, help=MODEL_HELP)
    parser.add_argument("--source", type=Path, metavar="FILE", help="the text to translate")
    parser.add_argument("--references", **files, help="one or more reference translations")
    paths: dict = files | {"metavar": "PATH"}
    parser.add_argument("--test", **paths, help="sources with their references: files or folders that fit reads")
    parser.add_argument("--memory", **paths, help="approved translations for each model to use, in the same forms")
    parser.add_argument("--tokenize", choices=get_args(BleuTokenizer), help="(default: zh for Chinese, else 13a)")
    parser.add_argument("--smooth", choices=("exp", "none"), default="exp", help="(default: exp)")
    parser.add_argument("--lowercase", action="store_true", help="ignore case in BLEU")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--report", type=Path, metavar="FILE", help="also write a self-contained HTML page")
    for kind in (SearchConfig, FormatConfig, ClientConfig):
        parser.add_settings(kind)
    arguments = parser.parse_args(argv)
    if not arguments.hypotheses and not arguments.model:
        raise UserError("There is nothing to score. Give --hypotheses or --model.")
    if bool(arguments.test) == bool(arguments.references) or (arguments.test and arguments.source):
        raise UserError("Give either --references, with --source for a model, or --test.")
    if arguments.model and not (arguments.source or arguments.test):
        raise UserError("--model needs text to translate. Give --source.")
    if arguments.memory and not arguments.model:
        raise UserError("--memory is for a model to use. Give --model.")
    files_read = [*arguments.hypotheses, *arguments.references, arguments.source]
    files_read += expand_folders([*arguments.test, *arguments.memory])
    check_readable(*files_read)
    check_models(*arguments.model)
    check_writable(arguments.report)
    check_outputs([arguments.report], [*files_read, *map(Path, arguments.model)])
    return arguments


def main(argv: Sequence[str] | None = None) -> None:
    arguments = parse(argv)
    settings = given_of(SearchConfig, arguments) | given_of(ClientConfig, arguments)
    reading = given_of(FormatConfig, arguments)
    encoding = FormatConfig(**reading).encoding

    from tfnmt.client.loading import load
    from tfnmt.evaluation import inputs, report, summary
    from tfnmt.evaluation.scoring import Evaluation

    # Aligned files are checked before any model loads. Other formats may need its languages to be read.
    test = inputs.read_aligned(arguments.source, arguments.references, encoding) if arguments.references else None
    if arguments.model:
        runtime.start(only_translating=True)
    translators = [load(model, **settings) for model in arguments.model]
    if test is None:
        test = inputs.read_records(arguments.test, **translators[0].with_languages(reading) if translators else reading)

    systems = [inputs.System(str(path), inputs.lines_beside(test, path, encoding)) for path in arguments.hypotheses]
    for model, translator in zip(arguments.model, translators, strict=True):
        if arguments.memory:
            translator.use_memory(arguments.memory, **reading)
        systems.append(inputs.translated_by(model, translator, test))

    evaluation = Evaluation(test, systems, arguments.tokenize, arguments.smooth, arguments.lowercase)
    if arguments.report:
        with replacing(arguments.report) as draft:
            draft.write_text(report.render(evaluation), "utf-8", errors="replace")
    print(summary.as_json(evaluation) if arguments.json else summary.as_text(evaluation))


if __name__ == "__main__":
    run_command(main)
