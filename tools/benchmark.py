"""Time training or translation on this machine, on a GPU if it has one. Each prints one JSON object.

python -m tools.benchmark train -- --train train.en train.de --steps 100 --preset luong
python -m tools.benchmark translate saved_models/en-de test.en
"""

import argparse
import json
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

import tfnmt
from tfnmt.base import runtime
from tfnmt.formats.lines import read_lines
from tools.experiments import trained


def train(arguments: argparse.Namespace) -> dict:
    runtime.start()
    import tensorflow as tf
    from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

    arguments.runs_dir.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=arguments.runs_dir) as folder:
        began = time.time()
        run = trained(Path(folder), "--validations=1", *arguments.fit)
        events = EventAccumulator(str(run.folder / "logs")).Reload().Tensors("train/tokens_per_second")
        return {
            "seconds_until_prepared": round((run.folder / "run.json").stat().st_mtime - began, 1),
            # The first stretch of steps includes building the graph.
            "target_tokens_per_second": round(
                statistics.median(float(tf.make_ndarray(event.tensor_proto)) for event in events[1:])
            ),
        }


def translate(arguments: argparse.Namespace) -> dict:
    lines = list(read_lines(arguments.sentences))
    runtime.start(only_translating=True)
    translator = tfnmt.load(arguments.model)

    def timed(texts: list[str]) -> float:
        began = time.perf_counter()
        translator.translate(texts)
        return time.perf_counter() - began

    return {
        "sentences_per_second": round(len(lines) / min(timed(lines) for _ in range(3))),
        "median_latency_ms": round(
            1000 * statistics.median(timed([line]) for line in lines[:: 1 + len(lines) // 100]), 1
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    training, translating = commands.add_parser("train"), commands.add_parser("translate")
    training.add_argument("--runs-dir", type=Path, default=Path("runs"), help="where prepared data is cached")
    training.add_argument("fit", nargs="+", help="arguments for fit, after --, with at least 40 --steps")
    training.set_defaults(measure=train)
    translating.add_argument("model")
    translating.add_argument("sentences", type=Path)
    translating.set_defaults(measure=translate)
    arguments = parser.parse_args()
    figures = arguments.measure(arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(json.dumps(figures | {"peak_memory_mb": round(peak)}))


if __name__ == "__main__":
    main()
