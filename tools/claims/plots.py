"""The claims' figures."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

PLOTTED = ("no attention", "multiplicative, seed 1", "monotonic window", "predictive window")


def length_and_distance(systems: dict, cells: dict, path: Path) -> None:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    by_length, by_distance = figure.subplots(1, 2)
    for name in PLOTTED:
        by_length.plot(
            *zip(*((size["words"], size["bleu"]) for size in systems[name]["by_size"]), strict=True), "o-", label=name
        )
    by_length.set(xlabel="source words", ylabel="BLEU", ylim=(0, None))
    for number, (cell, result) in enumerate(cells.items()):
        by_distance.semilogy(result["at_first"], f"C{number}:", label=f"{cell}, untrained")
        by_distance.semilogy(result["trained"], f"C{number}-", label=f"{cell}, trained")
    by_distance.set(xlabel="steps back", ylabel="relative gradient norm", ylim=(1e-12, 1e3))
    for axes in (by_length, by_distance):
        axes.legend(fontsize="small")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def attention_over_images(examples: dict[float, dict], path: Path) -> None:
    """A column for each weight of the doubly stochastic loss, and a row for each word that its model wrote."""
    rows = max(len(example["words"]) for example in examples.values())
    figure = Figure(figsize=(3.2 * len(examples), 0.9 * rows + 0.3), layout="constrained")
    grid = figure.subplots(rows, len(examples), squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    for column, (weight, example) in zip(grid.T, examples.items(), strict=True):
        column[0].set_title(f"λ = {weight:g}")
        for axes, word, attention in zip(column, example["words"], example["attention"], strict=False):
            canvas = axes.imshow(example["image"], cmap="gray_r")
            orange = np.broadcast_to((1.0, 0.45, 0.0), (*np.shape(attention), 3))
            opacity = 0.75 * np.array(attention) / np.max(attention)
            axes.imshow(np.dstack([orange, opacity]), extent=canvas.get_extent())
            axes.set_ylabel(word)
    figure.savefig(path, metadata={"Software": None})
