"""The claims' results as Markdown tables and one figure."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from tools.claims.memory import DISTANCES

PLOTTED = ("no attention", "multiplicative, seed 1", "monotonic window", "predictive window")


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))


def render(systems: dict, aligned: dict, cells: dict) -> str:
    sizes = [f"{size['words']:.0f} words" for size in next(iter(systems.values()))["by_size"]]
    translation = [
        [
            name,
            *(f"{part['bleu']:.1f}" for part in (result, *result["by_size"])),
            *(f"{100 * result[fault] / result['inputs']:.0f}" for fault in ("repeats", "omissions")),
            f"{result['length_ratio']:.2f}",
        ]
        for name, result in systems.items()
    ]
    alignment = [
        [name, f"{result['aer']:.1f}", f"{result['reordered_recall']:.0f}%"] for name, result in aligned.items()
    ]
    memory = [
        [
            cell,
            *(f"{result[when][100]:.0e}" for when in ("at_first", "trained")),
            *(f"{x:.0f}%" for x in result["recall"]),
        ]
        for cell, result in cells.items()
    ]
    return "\n\n".join(
        [
            table(["System", "BLEU", *sizes, "Repeats", "Omissions", "Length ratio"], translation),
            table(["Aligner", "Error rate", "Reordered links found"], alignment),
            table(["Cell", "Gradient at 100, untrained", "Trained", *(f"Recall at {d}" for d in DISTANCES)], memory),
        ]
    )


def plot(systems: dict, cells: dict, path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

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
