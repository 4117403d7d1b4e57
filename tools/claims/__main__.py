"""Test six textbook claims about attention RNNs, and write their tables and plots.

  python -m tools.claims DATA runs/claims [--only images]

DATA holds multi30k/ (train and val, .en.gz and .de.gz) and hansard-fr-en/ (train.en.gz, train.fr.gz,
gold.text.gz and gold.links.gz). Finished parts are kept in the work folder, so the command resumes.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tfnmt.base import runtime
from tfnmt.base.records import read_record, write_record

PARTS = ("translation", "alignment", "memory", "images")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--steps", type=int, default=1000, help="for every translation model")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run")
    arguments = parser.parse_args()
    work, steps = arguments.work / str(arguments.steps), arguments.steps
    work.mkdir(parents=True, exist_ok=True)
    runtime.start()
    runtime.tune_for_training()
    from tools.claims import alignment, captions, memory, plots, systems, tables

    def kept(name: str, measure: Callable[[], dict]) -> dict:
        if not (work / f"{name}.json").exists():
            write_record(work / f"{name}.json", measure())
        return read_record(work / f"{name}.json", dict)

    multi30k, hansard = arguments.data / "multi30k", arguments.data / "hansard-fr-en"
    compared, cells = {}, {}
    if "translation" in arguments.only:
        for number, (name, flags) in enumerate(systems.SYSTEMS.items()):
            folder = work / f"system-{number}"
            compared[name] = kept(folder.name, partial(systems.measure, multi30k, folder, steps, flags))
        print(tables.translation(compared))
    if "alignment" in arguments.only:
        aligned = kept("attention-links", partial(alignment.by_attention, hansard, work, steps))
        aligned |= kept("eflomal-links", partial(alignment.by_eflomal, hansard, work))
        print(tables.alignment(aligned))
    if "memory" in arguments.only:
        cells = {cell: kept(f"cell-{cell}", partial(memory.measure, cell)) for cell in ("rnn", "gru", "lstm")}
        print(tables.memory(cells))
    if compared and cells:
        plots.length_and_distance(compared, cells, work / "claims.svg")
    if "images" in arguments.only:
        captioners = {
            (weight, seed): kept(f"images-{weight}-{seed}", partial(captions.measure, weight, seed))
            for weight in captions.PENALTIES
            for seed in captions.SEEDS
        }
        print(tables.images(captioners))
        examples = {weight: captioners[weight, captions.SEEDS[0]]["example"] for weight in captions.PENALTIES}
        plots.attention_over_images(examples, work / "digits.png")


if __name__ == "__main__":
    main()
