"""Kill a run with SIGKILL at random moments, and check that it ends bit for bit like one left alone.

  python -m tools.kill_and_resume --kills 20 -- --train train.en train.de --steps 600 --seed 1

Each kill comes at a random time after the sitting's first checkpoint, so that it lands among training
steps, validations and checkpoint writes. One in five instead comes at any time from the start.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py

from tfnmt.runs.folder import Run


def contents(run: Run) -> dict[str, bytes]:
    """Every weight and optimiser variable in the last checkpoint, and its validation scores."""
    arrays = {}

    def collect(name: str, item: h5py.HLObject) -> None:
        if isinstance(item, h5py.Dataset) and name != "progress" and "metrics" not in name:
            arrays[name] = item[()].tobytes()

    with h5py.File(run.checkpoint(run.checkpoint_steps()[-1])) as file:
        file.visititems(collect)
    return arrays | {"result": (run.folder / "finished.json").read_bytes()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--within", type=float, default=2.0, help="most seconds from a first checkpoint to the kill")
    parser.add_argument("fit", nargs="*", help="arguments for fit, after --; they must include --steps")
    arguments, draw = parser.parse_args(), random.Random(0)
    with tempfile.TemporaryDirectory() as folder:

        def start(name: str, *more: str) -> subprocess.Popen:
            places = ["--runs-dir", f"{folder}/runs", "--export-dir", f"{folder}/exports", "--name", name]
            command = [sys.executable, "-m", "tfnmt.fit", *arguments.fit, *places, *more]
            return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL if more else None)

        alone, killed = (Run(Path(folder, "runs", name)) for name in ("alone", "killed"))
        if start("alone").wait():
            sys.exit("The run that was left alone failed.")
        start_up = 10.0
        for kill in range(1, arguments.kills + 1):
            before, began, fit = (
                killed.checkpoint_steps(),
                time.monotonic(),
                start("killed", "--checkpoint-seconds=0.2"),
            )
            if kill % 5:
                while fit.poll() is None and killed.checkpoint_steps() == before:
                    time.sleep(0.02)
                start_up = time.monotonic() - began
            time.sleep(draw.uniform(0, arguments.within if kill % 5 else start_up))
            if fit.poll() is not None:
                sys.exit(f"The run ended with status {fit.returncode} before kill {kill}. Give it more --steps.")
            fit.kill()
            fit.wait()
            print(f"Kill {kill} left checkpoints at steps {killed.checkpoint_steps()}.", flush=True)
        if start("killed").wait():
            sys.exit("The killed run could not finish.")
        expected, found = contents(alone), contents(killed)
    if differing := [name for name in expected.keys() | found.keys() if expected.get(name) != found.get(name)]:
        sys.exit(f"These differ: {differing}")
    print(f"After {arguments.kills} kills, all {len(expected) - 1} arrays are identical.")


if __name__ == "__main__":
    main()
