"""chrF, confidence intervals and paired significance, which are sacreBLEU's."""

import logging
from typing import Any

import sacrebleu
from sacrebleu.significance import PairedTest

RESAMPLES, FEWEST_RESAMPLES = 1000, 100
RESAMPLED_SENTENCES = 10_000_000  # sacreBLEU holds all resamples in memory at once


def sacre_bleu(tokenize: str, smooth: str, lowercase: bool, **options: Any) -> sacrebleu.BLEU:
    return sacrebleu.BLEU(lowercase, force=True, tokenize=tokenize, smooth_method=smooth, **options)


def compare(systems: list[list[str]], references: list[list[str]], bleu: sacrebleu.BLEU) -> list[dict[str, Any]]:
    """By paired bootstrap: each system's half-widths of 95% intervals, and p-values against the first."""
    logging.getLogger("sacrebleu").setLevel(logging.ERROR)
    named: list = [(str(number), system) for number, system in enumerate(systems)]
    # The test resamples the baseline only beside another system, so a lone one is paired with itself.
    paired = named if len(named) > 1 else [*named, ("itself", systems[0])]
    metrics = {"bleu": bleu, "chrf": sacrebleu.CHRF()}
    resamples = max(FEWEST_RESAMPLES, min(RESAMPLES, RESAMPLED_SENTENCES // len(systems[0])))
    results: Any
    _, results = PairedTest(paired, metrics, references, test_type="bs", n_samples=resamples)()
    _, bleus, chrfs = results.values()
    return [
        {
            "bleu_interval": float(bleu.ci),
            "chrf": float(chrf.score),
            "chrf_interval": float(chrf.ci),
            **({} if bleu.p_value is None else {"bleu_p_value": bleu.p_value, "chrf_p_value": chrf.p_value}),
        }
        for bleu, chrf, _ in zip(bleus, chrfs, systems, strict=False)
    ]
