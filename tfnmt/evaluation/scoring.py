"""Each system's scores."""

from typing import Any

from tfnmt.evaluation.comparison import compare, sacre_bleu
from tfnmt.evaluation.inputs import System, TestSet
from tfnmt.metrics.bleu import Bleu
from tfnmt.metrics.tokenizer import tokenizer_for

CHUNK = 10_000  # sentences counted at once


def choose_metric(test: TestSet, tokenize: str | None, smooth: str, lowercase: bool) -> Bleu:
    return Bleu(tokenize or tokenizer_for(test.references[0]), smooth, lowercase)


def count(metric: Bleu, translations: list[str], references: list[list[str]]) -> float:
    """BLEU, whose counts are left in `metric`."""
    rows = list(zip(*references, strict=True))
    metric.reset_state()
    for start in range(0, len(rows), CHUNK):
        metric.update_state(rows[start : start + CHUNK], translations[start : start + CHUNK])
    return float(metric.result())


def score(systems: list[System], test: TestSet, metric: Bleu) -> list[dict[str, Any]]:
    resampled = sacre_bleu(metric.tokenize, metric.smooth, metric.lowercase)
    compared = compare([system.translations for system in systems], test.references, resampled)
    return [
        {
            "system": system.name,
            "bleu": count(metric, system.translations, test.references),
            "precisions": metric.precisions().numpy().tolist(),
            "brevity_penalty": float(metric.brevity_penalty()),
            **dict(zip(("hypothesis_length", "reference_length"), map(int, metric.lengths()), strict=True)),
            "signature": metric.signature(len(test.references)),
            **more,
        }
        for system, more in zip(systems, compared, strict=True)
    ]


def with_interval(result: dict[str, Any], name: str) -> str:
    significance = f" (p = {result[f'{name}_p_value']:.3f})" if f"{name}_p_value" in result else ""
    return f"{result[name]:.2f} ± {result[f'{name}_interval']:.2f}{significance}"


def as_text(results: list[dict[str, Any]]) -> str:
    lines = []
    for result in results:
        precisions = "/".join(f"{precision:.1f}" for precision in result["precisions"])
        lines += [
            result["system"],
            f"  BLEU {with_interval(result, 'bleu')}  {precisions}, brevity penalty {result['brevity_penalty']:.3f}",
            f"  chrF {with_interval(result, 'chrf')}",
        ]
    return "\n".join([*lines, f"BLEU signature: {results[0]['signature']}"])
