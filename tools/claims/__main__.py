"""Test five textbook claims about attention RNNs, and write their tables and plots.

  python -m tools.claims DATA runs/claims

DATA holds multi30k/ (train and val, .en.gz and .de.gz) and hansard-fr-en/ (train.en.gz, train.fr.gz,
gold.text.gz and gold.links.gz). Finished parts are kept in the work folder, so the command resumes.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tfnmt.base import runtime
from tfnmt.base.files import read_json, write_json


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--steps", type=int, default=1000, help="for every translation model")
    arguments = parser.parse_args()
    work, steps = arguments.work / str(arguments.steps), arguments.steps
    work.mkdir(parents=True, exist_ok=True)
    runtime.start()
    from tools.claims import alignment, memory, systems, tables

    def kept(name: str, measure: Callable[[], dict]) -> dict:
        if not (work / f"{name}.json").exists():
            write_json(work / f"{name}.json", measure())
        return read_json(work / f"{name}.json")

    multi30k, hansard = arguments.data / "multi30k", arguments.data / "hansard-fr-en"
    compared = {
        name: kept(f"system-{number}", partial(systems.measure, multi30k, work / f"system-{number}", steps, flags))
        for number, (name, flags) in enumerate(systems.SYSTEMS.items())
    }
    aligned = kept("attention-links", partial(alignment.by_attention, hansard, work, steps))
    aligned |= kept("eflomal-links", partial(alignment.by_eflomal, hansard, work))
    cells = {cell: kept(f"cell-{cell}", partial(memory.measure, cell)) for cell in ("rnn", "gru", "lstm")}
    print(tables.render(compared, aligned, cells))
    tables.plot(compared, cells, work / "claims.svg")


if __name__ == "__main__":
    main()
