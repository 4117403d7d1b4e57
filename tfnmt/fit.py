"""Train a translation model and export it. With no arguments, train on a built-in synthetic corpus.

  tfnmt fit --train train.en train.de --valid val.en val.de --name en-de --minutes 10
  tfnmt fit --train locale/ --source-lang en --target-lang zh --name app --keep-memory
  tfnmt fit --train locale/ --background public.tsv.gz --name app

The same command again resumes an unfinished run.
"""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tfnmt.base import runtime
from tfnmt.cli.arguments import Parser, run_command
from tfnmt.config import auto
from tfnmt.config.resolve import KINDS, read_config
from tfnmt.config.training import LENGTHS, RunConfig


def parse(argv: Sequence[str] | None) -> dict[str, Any]:
    """The settings that were given, by name."""
    parser = Parser("fit", __doc__)
    parser.usage = "%(prog)s [--train FILE ...] [--valid FILE ...] [--name NAME] [--minutes X] [options]"
    parser.add_argument("--config", type=Path, metavar="FILE", help="a TOML file of these settings; flags win")
    everything = auto.Workload(own_tokens=1, background_tokens=1, replay_tokens=1)
    fitted = [*auto.fitted({}, everything), "vocabulary_size", "length_penalty"]
    for kind in (RunConfig, *KINDS):
        parser.add_settings(kind, fitted=fitted)
    values = vars(parser.parse_args(argv))
    if path := values.pop("config"):
        from_file = read_config(path)
        if values.keys() & set(LENGTHS):
            from_file = {name: value for name, value in from_file.items() if name not in LENGTHS}
        values = from_file | values
    return values


def main(argv: Sequence[str] | None = None) -> None:
    started = time.monotonic()
    values = parse(argv)

    from tfnmt.base.console import note
    from tfnmt.training.request import Request

    request = Request.of(values)
    if not request.has_work():  # answered before TensorFlow loads
        folder = request.run.folder
        note(f"{folder} is finished, so there is nothing to do. To export it again: tfnmt export {folder}")
        return
    runtime.start()
    runtime.tune_for_training()
    from tfnmt.training.workflow import fulfil

    if version := fulfil(request, started=started, catch_signals=True):
        print(version)


if __name__ == "__main__":
    run_command(main)
