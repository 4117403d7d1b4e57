"""Train a translation model and export it. With no arguments, train on a built-in synthetic corpus.

  tfnmt fit --train train.en train.de --valid val.en val.de --name en-de --minutes 10
  tfnmt fit --train memory.tmx --source-lang en --target-lang zh --name en-zh

The same command again resumes an unfinished run.
"""

import json
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import fields
from pathlib import Path
from typing import Any

from tfnmt.base import runtime
from tfnmt.cli.arguments import Parser, run_command
from tfnmt.config import auto
from tfnmt.config.resolve import KINDS, Settings, pick, read_config, with_preset
from tfnmt.config.training import LENGTHS, RunConfig, TrainingConfig

DEMO = {
    "embedding_size": 96,
    "hidden_size": 96,
    "dropout": 0.05,
    "learning_rate": 0.008,
    "vocabulary_size": 620,
}
DEMO_STEPS = 400


def parse(argv: Sequence[str] | None) -> tuple[RunConfig, dict[str, Any]]:
    parser = Parser("fit", __doc__)
    parser.usage = "%(prog)s [--train FILE ...] [--valid FILE ...] [--name NAME] [--minutes X] [options]"
    parser.add_argument("--config", type=Path, metavar="FILE", help="a TOML file of these settings; flags win")
    fitted = [*auto.fitted(TrainingConfig(), 1, 1, False), "vocabulary_size", "length_penalty"]
    for kind in (RunConfig, *KINDS):
        parser.add_settings(kind, fitted=fitted)
    values = vars(parser.parse_args(argv))
    if path := values.pop("config"):
        from_file = read_config(path, [field.name for kind in (RunConfig, *KINDS) for field in fields(kind)])
        if values.keys() & set(LENGTHS):
            from_file = {name: value for name, value in from_file.items() if name not in LENGTHS}
        values = from_file | values
    place = pick(RunConfig, values)
    given = {name: value for name, value in values.items() if not hasattr(place, name)}
    if not given.get("train"):
        given = DEMO | given | ({} if given.keys() & set(LENGTHS) else {"steps": DEMO_STEPS})
    given = with_preset(given, place.preset)
    checked = Settings.of(given).values()
    return place, json.loads(json.dumps({name: checked[name] for name in given}))


def main(argv: Sequence[str] | None = None) -> None:
    started = time.monotonic()
    place, given = parse(argv)

    from tfnmt.base.console import note
    from tfnmt.data.demo import write_demo
    from tfnmt.data.fingerprint import fingerprint
    from tfnmt.exporting import model_card
    from tfnmt.runs.folder import Run

    name = place.name or ("model" if given.get("train") else "demo")
    run, base = Run(Path(place.runs_dir) / name), Path(place.export_dir) / name
    if not given.get("train"):
        note("No --train was given, so this is the demo: a synthetic English-Chinese corpus from a small grammar.")
        note("Its BLEU says nothing about real text.\n")
        given["train"] = [str(write_demo(Path(place.runs_dir) / ".cache" / "demo.tsv"))]
    data = fingerprint(Settings.of(given).data)

    def has_work() -> bool:
        if run.exists():
            run.check_same(given, data)
        if run.is_finished():
            note(f"{run.folder} is finished, so there is nothing to do. To export it again: tfnmt export {run.folder}")
            return False
        model_card.check_own(base, run)
        return True

    if not has_work():  # asked first without the lock, to answer before TensorFlow loads
        return
    runtime.start()
    runtime.tune_for_training()
    from tfnmt.training import workflow
    from tfnmt.training.distribute import Cluster

    cluster = Cluster()
    with run.locked() if cluster.is_chief else nullcontext():
        if has_work():
            validation = workflow.prepare_and_train(run, given, data, cluster, started)
            if cluster.is_chief:
                workflow.conclude(run, validation, base)


if __name__ == "__main__":
    run_command(main)
