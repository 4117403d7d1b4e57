"""Claims 1, 2 and 5: model variants, trained for equal steps on Multi30k captions joined into longer inputs."""

import itertools
import random
from pathlib import Path

from tfnmt.evaluation.faults import omissions, repeats
from tfnmt.formats.entries import Pair
from tfnmt.formats.pairs import read_pairs
from tfnmt.metrics.bleu import Bleu
from tfnmt.runs.restore import translator_of
from tools.experiments import trained

SMALL = "--embedding-size 128 --hidden-size 128 --softmax-samples 500 --dropout 0.1 --validations 1 --span-rate 0"
SMALL += " --batch-tokens 1200"
# Plain beam search: its guards would hide the faults that the models are compared on.
SMALL += " --no-shortlist --beam-margin 0 --repeat-penalty 0 --omission-penalty 0"
SYSTEMS = {
    "no attention": "--attention none --summary every-step",
    "multiplicative, seed 1": "",
    "multiplicative, seed 2": "--seed 2",
    "multiplicative, seed 3": "--seed 3",
    "multiplicative, plain keys": "--no-normalise-keys",
    "additive": "--attention additive",
    "dot": "--attention dot",
    "monotonic window": "--window monotonic",
    "predictive window": "--window predictive",
    "coverage": "--coverage",
    "coverage and fertility": "--coverage --fertility",
}
JOINED = (1, 2, 3)  # captions in one input


def joined(pairs: list[Pair], sizes: tuple[int, ...]) -> list[Pair]:
    remaining, cycle, rows = iter(pairs), itertools.cycle(sizes), []
    while group := list(itertools.islice(remaining, next(cycle))):
        source, target = (" ".join(" ".join(side).split()) for side in zip(*group, strict=True))
        rows.append((source, target))
    return rows


def write_pairs(pairs: list[Pair], stem: Path) -> list[Path]:
    paths = [stem.with_suffix(".source"), stem.with_suffix(".target")]
    for path, side in zip(paths, zip(*pairs, strict=True), strict=True):
        path.write_text("\n".join(side) + "\n", "utf-8")
    return paths


def measure(data: Path, folder: Path, steps: int, flags: str) -> dict:
    train, valid = (read_pairs([data / f"{name}.en.gz", data / f"{name}.de.gz"]) for name in ("train", "val"))
    random.Random(0).shuffle(train)
    training = write_pairs(joined(train, JOINED), folder.parent / "joined")
    watching = write_pairs(valid[:50], folder.parent / "watched")
    arguments = ["--train", *training, "--valid", *watching, "--steps", steps, "--no-split-sentences"]
    translator = translator_of([trained(folder, *arguments, *SMALL.split(), *flags.split())], {})

    overall, by_size = Bleu(), []
    counts = {"repeats": 0, "omissions": 0, "inputs": 0}
    for size in JOINED:  # each size has the same sentences, so only length differs
        sources, references = zip(*joined(valid, (size,)), strict=True)
        translations, bleu = translator.best(sources), Bleu()
        for metric in (bleu, overall):
            metric.update_state(references, translations)
        by_size.append({"words": sum(len(s.split()) for s in sources) / len(sources), "bleu": float(bleu.result())})
        for translation, reference in zip(translations, references, strict=True):
            counts["repeats"] += repeats(translation.split(), [reference.split()])
            counts["omissions"] += omissions(translation.split(), [reference.split()])
            counts["inputs"] += 1
    written, wanted = overall.lengths()
    return {"bleu": float(overall.result()), "length_ratio": float(written / wanted), "by_size": by_size} | counts
