"""Time every feature at a usual size and at ten times that, with peak memory. Needs Linux and GNU time.

  python -m tools.features runs/en-de train.en train.de

The corpus supplies the text, and should have at least 25,000 pairs in the run's languages. The `heavy` group has
the hardest inputs that the limits allow. Every process runs under a cap on memory, and fails if it needs more.
"""

import argparse
import itertools
import re
import resource
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tfnmt.base import runtime
from tfnmt.formats.pairs import read_pairs
from tfnmt.runs.folder import Run
from tools.features.bench import Bench, Work, megabytes, reset_peak


def measure(work: Work) -> str:
    """Seconds, and the peak memory of the command or server, or else what the work added to this process's."""
    reset_peak()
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
    parser.add_argument("--group", choices=("training", "using", "heavy"), default="using", help="(default: using)")
    parser.add_argument("--gigabytes", type=int, default=4, help="the cap on each process's memory (default: 4)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="work here, and use the exports that it has")
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (arguments.gigabytes << 30, resource.RLIM_INFINITY))
    runtime.start(only_translating=arguments.group != "training")
    if arguments.group == "training":
        runtime.tune_for_training()
    from tools.features import heavy, reading, training, using

    print("| Feature, at its usual size | Usual | Ten times |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        bench = Bench(Run(arguments.run), read_pairs(arguments.corpus), arguments.keep or Path(folder), cleanup)
        bench.folder.mkdir(exist_ok=True)
        groups = {"using": [using], "heavy": [heavy], "training": [reading, training]}[arguments.group]
        for name, case in itertools.chain.from_iterable(group.cases(bench) for group in groups):
            if re.search(arguments.only, name):
                cells = [measure(work) if (work := case(scale)) else "" for scale in (1, 10)]
                print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
