"""What a translation memory costs: loading it, looking strings up, and translating with it.

    python -m tools.memory_speed saved_models/app --memory pairs.jsonl.gz [--entries 1000000]

Some pairs are held out as the unknown strings. Run it on an idle machine.
"""

import argparse
import json
import multiprocessing
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import tfnmt
from tfnmt.base import runtime
from tfnmt.formats.pairs import read_pairs

STRINGS = 1000


def write_files(memory: list[Path], entries: int | None, folder: Path) -> None:
    """A memory of so many `entries`, and strings that it has and lacks. To grow, pairs come again with a word added."""
    pairs, draw = read_pairs(memory), random.Random(0)
    sources = sorted({source for source, _ in pairs})
    unknown = set(draw.sample(sources, min(STRINGS, len(sources) // 2)))
    pairs = [pair for pair in pairs if pair[0] not in unknown]
    words = sorted({word for source, _ in pairs for word in source.split() if word.isalpha()})
    with (folder / "memory.jsonl").open("w", encoding="utf-8") as file:
        for number in range(entries or len(pairs)):
            source, target = pairs[number % len(pairs)]
            if number >= len(pairs):
                parts, word = source.split(" "), draw.choice(words)
                parts.insert(draw.randrange(len(parts) + 1), word)
                source, target = " ".join(parts), f"{target} {word}"
            print(json.dumps({"source": source, "target": target}, ensure_ascii=False), file=file)
    known = draw.sample(sorted({source for source, _ in pairs[:entries]}), min(len(unknown), entries or STRINGS))
    (folder / "strings.json").write_text(json.dumps([known, sorted(unknown)]))


def timed(label: str, call: Callable[[list[str]], object], texts: list[str]) -> float:
    """Prints and returns the texts a second, as the best of two runs after a warm-up."""
    call(texts[:100])
    runs = []
    for _ in range(2):
        start, processor = time.perf_counter(), time.process_time()
        call(texts)
        runs.append((time.perf_counter() - start, time.process_time() - processor))
    seconds, processor = min(runs)
    print(f"{label:32}{len(texts) / seconds:9,.0f} a second, {1000 * processor / len(texts):.3f} ms of processor each")
    return len(texts) / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", help="an export with no built-in memory")
    parser.add_argument("--memory", nargs="+", type=Path, required=True)
    parser.add_argument("--entries", type=int, help="grow or cut the memory to this size")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        # In a process of its own, so that it does not count towards the peak.
        folder = Path(name)
        writer = multiprocessing.Process(target=write_files, args=(arguments.memory, arguments.entries, folder))
        writer.start()
        writer.join()
        known, unknown = json.loads((folder / "strings.json").read_text())
        runtime.start(only_translating=True)
        translator, start, processor = tfnmt.load(arguments.model), time.perf_counter(), time.process_time()
        translator.use_memory([folder / "memory.jsonl"])
    seconds, processor = time.perf_counter() - start, time.process_time() - processor
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    print(
        f"Loading took {seconds:.1f} s, and {processor:.1f} s of processor. The whole process peaked at {peak:.2f} GB."
    )

    def look_up(texts: list[str]) -> object:
        rows = np.array([text.encode() for text in texts], object)
        return translator.matches_of(rows, np.full(len(rows), b"", object), np.full(len(rows), -1, np.int32))

    timed("Looking up unknown strings", look_up, unknown)
    timed("Known strings", translator.translate, known)
    guided = timed("Unknown strings", translator.translate, unknown)
    alone = timed("The same with no memory", tfnmt.load(arguments.model).translate, unknown)
    print(f"With the memory, unknown strings keep {guided / alone:.0%} of their speed.")


if __name__ == "__main__":
    main()
