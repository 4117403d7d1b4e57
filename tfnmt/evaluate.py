"""Score translations: BLEU with its signature, chrF, 95% intervals, and significance against the first system.

tfnmt evaluate --hypotheses out.txt --references a.txt b.txt --json
tfnmt evaluate --model saved_models/en-de --source test.en --references test.de --report r.html
tfnmt evaluate --model runs/old runs/new --test test.tmx
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from tfnmt.base.errors import UserError
from tfnmt.cli.arguments import MODEL_HELP, Parser, check_readable, check_writable, given_of, run_command
from tfnmt.config.reading import FormatConfig
from tfnmt.config.search import SearchConfig
from tfnmt.config.serving import ClientConfig
from tfnmt.config.training import BleuTokenizer


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = Parser("evaluate", __doc__)
    several: dict = {"nargs": "+", "action": "extend", "default": []}
    files: dict = several | {"type": Path, "metavar": "FILE"}
    parser.add_argument("--hypotheses", **files, help="each system's translations, one a line")
    parser.add_argument("--model", **several, help=MODEL_HELP)
    parser.add_argument("--source", type=Path, metavar="FILE", help="the text to translate")
    parser.add_argument("--references", **files, help="one or more reference translations")
    parser.add_argument("--test", **files, help="source and reference together, in any format that fit reads")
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
    check_readable(*arguments.hypotheses, *arguments.references, *arguments.test, arguments.source)
    check_writable(arguments.report)
    return arguments


def main(argv: Sequence[str] | None = None) -> None:
    arguments = parse(argv)
    settings = given_of(SearchConfig, arguments) | given_of(ClientConfig, arguments)
    reading = FormatConfig(**given_of(FormatConfig, arguments))

    from tfnmt.evaluation.inputs import gather

    test, systems = gather(arguments, reading, settings)

    from tfnmt.base import runtime

    runtime.start(only_translating=True)
    from tfnmt.base.files import replacing
    from tfnmt.evaluation import report, scoring

    metric = scoring.choose_metric(test, arguments.tokenize, arguments.smooth, arguments.lowercase)
    results = scoring.score(systems, test, metric)
    if arguments.report:
        with replacing(arguments.report) as draft:
            draft.write_text(report.render(test, systems, results, metric), "utf-8")
    whole = results[0] | ({"systems": results} if len(results) > 1 else {})
    print(json.dumps(whole, ensure_ascii=False) if arguments.json else scoring.as_text(results))


if __name__ == "__main__":
    run_command(main)
