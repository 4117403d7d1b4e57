"""The claims' results as Markdown tables."""

from collections.abc import Iterable, Sequence

from tools.claims.memory import DISTANCES


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, ["---"] * len(head), *rows))


def translation(systems: dict) -> str:
    sizes = [f"{size['words']:.0f} words" for size in next(iter(systems.values()))["by_size"]]
    rows = [
        [
            name,
            *(f"{part['bleu']:.1f}" for part in (result, *result["by_size"])),
            *(f"{100 * result[fault] / result['inputs']:.0f}" for fault in ("repeats", "omissions")),
            f"{result['length_ratio']:.2f}",
        ]
        for name, result in systems.items()
    ]
    return table(["System", "BLEU", *sizes, "Repeats", "Omissions", "Length ratio"], rows)


def alignment(aligners: dict) -> str:
    rows = [[name, f"{result['aer']:.1f}", f"{result['reordered_recall']:.0f}%"] for name, result in aligners.items()]
    return table(["Aligner", "Error rate", "Reordered links found"], rows)


def memory(cells: dict) -> str:
    rows = [
        [
            cell,
            *(f"{result[when][100]:.0e}" for when in ("at_first", "trained")),
            *(f"{recall:.0f}%" for recall in result["recall"]),
        ]
        for cell, result in cells.items()
    ]
    return table(["Cell", "Gradient at 100, untrained", "Trained", *(f"Recall at {d}" for d in DISTANCES)], rows)


def images(captioners: dict) -> str:
    rows = [
        [
            f"{weight:g}",
            str(seed),
            f"{result['bleu']:.1f}",
            f"{result['on_the_digit']:.0f}%",
            f"{result['by_chance']:.0f}%",
            *(str(result[count]) for count in ("left_out", "added", "digits")),
        ]
        for (weight, seed), result in captioners.items()
    ]
    return table(["λ", "Seed", "BLEU", "Attention on the digit", "By chance", "Left out", "Added", "Of"], rows)
