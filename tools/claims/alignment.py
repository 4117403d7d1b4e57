"""Claim 3: alignment error rate on the Hansard gold links, for attention and for eflomal on the same text."""

import itertools
import re
import unicodedata
from pathlib import Path

import numpy as np
import tensorflow as tf

from tfnmt.formats.entries import Pair
from tfnmt.formats.lines import read_lines
from tfnmt.formats.pairs import read_pairs
from tfnmt.inference.alignment import links, overlap
from tfnmt.runs.restore import translator_of
from tools.claims.systems import SMALL, write_pairs
from tools.experiments import trained

TRAINING_PAIRS = 40_000
Links = set[tuple[int, int]]


def like_gold(text: str) -> str:
    """Lowercase tokens without accents, since the training French has none."""
    plain = "".join(c for c in unicodedata.normalize("NFD", text.lower()) if not unicodedata.combining(c))
    return " ".join(re.findall(r"\w+(?:'(?=\w))?|\S", plain))


def corpus(data: Path) -> tuple[list[Pair], list[Pair]]:
    """Training pairs and gold pairs. Both aligners learn from both, and neither sees the links."""
    pairs = read_pairs([data / "train.en.gz", data / "train.fr.gz"])
    short = [pair for pair in pairs if max(map(len, pair)) < 200]
    training = [(like_gold(source), like_gold(target)) for source, target in short[:: len(short) // TRAINING_PAIRS]]

    def same_words(text: str) -> str:
        return " ".join(like_gold(word).replace(" ", "") for word in text.split())

    sides = (line.split("|||") for line in read_lines(data / "gold.text.gz"))
    return training, [(same_words(source), same_words(target)) for source, target in sides]


def error_rate(data: Path, found: list[Links]) -> dict:
    """AER (Och and Ney 2003), and the recall of sure links that cross another, in percent."""
    right = total = crossing = crossing_found = 0
    for line, ours in zip(read_lines(data / "gold.links.gz"), found, strict=True):
        gold = {(int(i) - 1, int(j) - 1): kind for i, kind, j in re.findall(r"(\d+)([-p])(\d+)", line)}
        sure = {link for link, kind in gold.items() if kind == "-"}
        right, total = right + len(ours & sure) + len(ours & gold.keys()), total + len(ours) + len(sure)
        reordered = {a for a, b in itertools.permutations(sure, 2) if (a[0] - b[0]) * (a[1] - b[1]) < 0}
        crossing, crossing_found = crossing + len(reordered), crossing_found + len(reordered & ours)
    return {"aer": 100 * (1 - right / total), "reordered_recall": 100 * crossing_found / crossing}


def by_attention(data: Path, work: Path, steps: int) -> dict:
    training, gold = corpus(data)
    files = [
        "--train",
        *write_pairs(training + gold, work / "hansard"),
        "--valid",
        *write_pairs(gold[:50], work / "gold"),
    ]
    run = trained(
        work / "aligner", *files, "--steps", 2 * steps, "--no-split-sentences", "--no-protect", *SMALL.split()
    )
    translator = translator_of([run], {})
    sides = translator.pipeline.encode_pairs(*map(tf.constant, zip(*gold, strict=True)))
    attention = translator.models[0].teacher_force(*(side.to_tensor() for side in sides)).attention.numpy()
    names = [
        [[name.decode() for name in row] for row in translator.pipeline.subwords.names(side).to_list()]
        for side in sides
    ]

    def read(delay: int) -> list[Links]:
        found = []
        for weights, source, target, (source_text, target_text) in zip(attention, *names, gold, strict=True):
            shifted = np.roll(weights[: len(target), : len(source)], -delay, axis=0)
            source_words, target_words = overlap(source, source_text.split()), overlap(target, target_text.split())
            found.append(set(links(shifted, source_words, target_words)))
            # The closing punctuation is carried across without the model, which is a link too.
            if not source_words[:, -1].any() and not target_words[:, -1].any():
                found[-1].add((source_words.shape[1] - 1, target_words.shape[1] - 1))
        return found

    return {
        "attention, as a word is written": error_rate(data, read(0)),
        "attention, a step later": error_rate(data, read(1)),
    }


def by_eflomal(data: Path, work: Path) -> dict:
    import eflomal

    training, gold = corpus(data)
    sources, targets = zip(*gold, *training, strict=True)
    eflomal.Aligner().align(sources, targets, links_filename_fwd=str(work / "eflomal.links"))
    lines = itertools.islice(read_lines(work / "eflomal.links"), len(gold))
    found = [{(int(i), int(j)) for i, j in re.findall(r"(\d+)-(\d+)", line)} for line in lines]
    return {"eflomal, one direction": error_rate(data, found)}
