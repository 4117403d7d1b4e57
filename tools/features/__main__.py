"""Time every feature at a usual size and at ten times that, with peak memory. Needs Linux and GNU time.

  python -m tools.features runs/en-de train.en train.de

The corpus supplies the text, and should have at least 10,000 pairs in the run's languages.
"""

import argparse
import itertools
import re
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tfnmt.base import runtime
from tfnmt.formats.pairs import read_pairs
from tfnmt.runs.folder import Run
from tools.features.bench import Bench, Work


def measure(work: Work) -> str:
    """Seconds, and the peak memory of the command or else what the work added to this process's."""

    def megabytes(field: str) -> int:
        return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) // 1024

    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, began = megabytes("VmRSS"), time.perf_counter()
    result = work()
    seconds = time.perf_counter() - began
    memory = result if type(result) is int else f"+{max(0, megabytes('VmHWM') - before)}"
    return f"{seconds:.2f} s, {memory} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("run", type=Path)
    parser.add_argument("corpus", type=Path, nargs="+")
    parser.add_argument("--only", default="", metavar="PATTERN", help="the cases whose names match")
    parser.add_argument("--group", choices=("training", "using"), default="using", help="(default: using)")
    arguments = parser.parse_args()
    runtime.start(only_translating=arguments.group == "using")
    if arguments.group == "training":
        runtime.tune_for_training()
    from tools.features import reading, training, using

    print("| Feature, at its usual size | Usual | Ten times |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        bench = Bench(Run(arguments.run), read_pairs(arguments.corpus), Path(folder), cleanup)
        groups = (using,) if arguments.group == "using" else (reading, training)
        for name, case in itertools.chain.from_iterable(group.cases(bench) for group in groups):
            if re.search(arguments.only, name):
                cells = [measure(work) if (work := case(scale)) else "" for scale in (1, 10)]
                print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
