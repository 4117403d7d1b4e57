"""The results as text and as JSON."""

import json
from dataclasses import asdict

from tfnmt.evaluation.scoring import Evaluation, Result

BAND_HEAD = ["Match", "Strings", "Exact", "chrF", "Copying: exact", "chrF"]
NO_BLEU = "not shown, since it means nothing for strings this short"


def as_json(evaluation: Evaluation) -> str:
    """The first system's result, with all of them under `systems` if there are several."""
    results = [
        {name: value for name, value in asdict(result).items() if value is not None} for result in evaluation.results
    ]
    return json.dumps(results[0] | ({"systems": results} if len(results) > 1 else {}), ensure_ascii=False)


def with_interval(result: Result, metric: str) -> str:
    score, interval, p_value = (getattr(result, metric + suffix) for suffix in ("", "_interval", "_p_value"))
    return f"{score:.2f} ± {interval:.2f}" + ("" if p_value is None else f" (p = {p_value:.3f})")


def band_rows(result: Result) -> list[list[str]]:
    return [
        [
            name,
            f"{band.strings:,}",
            f"{band.exact:.1f}%",
            f"{band.chrf:.1f}",
            f"{band.copy_exact:.1f}%",
            f"{band.copy_chrf:.1f}",
        ]
        for name, band in (result.bands or {}).items()
    ]


def training_overlap(result: Result) -> str:
    """A sentence, or nothing where it is not known."""
    if result.trained_on is None:
        return ""
    overlap = f"The model trained on {result.trained_on:,} of the {result.strings:,} test strings."
    if rest := result.not_trained_on:
        overlap += f" On the other {rest.strings:,}: {rest.exact:.1f}% exact, chrF {rest.chrf:.1f}."
    return overlap


def as_text(evaluation: Evaluation) -> str:
    lines = []
    for result in evaluation.results:
        precisions = "/".join(f"{precision:.1f}" for precision in result.precisions)
        bleu = f"{with_interval(result, 'bleu')}  {precisions}, brevity penalty {result.brevity_penalty:.3f}"
        details = [
            f"BLEU {bleu if evaluation.suits_bleu() else NO_BLEU}",
            f"chrF {with_interval(result, 'chrf')}",
            f"{result.exact:.1f}% exact, {result.repeats:,} likely repeats, {result.omissions:,} likely omissions",
            training_overlap(result),
        ]
        if result.bands:
            details += ["{:<6}{:>9}{:>8}{:>7}{:>17}{:>7}".format(*row) for row in (BAND_HEAD, *band_rows(result))]
        lines += [result.system, *(f"  {detail}" for detail in details if detail)]
    return "\n".join([*lines, f"BLEU signature: {evaluation.results[0].signature}"])
