"""What a translation memory gains, and what confidence means, on held-out pairs or a next release.

python -m tools.memory_quality saved_models/app --memory locale/ --test next/
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

import tfnmt
from tfnmt.base import runtime
from tfnmt.formats.pairs import PairReader

SIMILARITIES = [(0.9, 1.0), (0.7, 0.9), (0.5, 0.7), (0.0, 0.5)]
CONFIDENCES = [(0.9, 1.01), (0.8, 0.9), (0.7, 0.8), (0.6, 0.7), (0.5, 0.6), (0.4, 0.5), (0.0, 0.4)]


def table(heads: Sequence[str], rows: Sequence[Sequence]) -> None:
    for row in (heads, ["---"] * len(heads), *rows):
        print("| " + " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", help="a run, or an export with no built-in memory")
    parser.add_argument("--memory", nargs="+", type=Path, required=True)
    parser.add_argument("--test", nargs="+", type=Path, required=True, help="each entry's first form is scored")
    arguments = parser.parse_args()
    runtime.start(only_translating=True)
    from tfnmt.metrics.tokenizer import tokenizer_for

    translator = tfnmt.load(arguments.model)
    languages = translator.with_languages({})
    tests = [record for record in PairReader(arguments.test, **languages).records() if not record.form]
    sources, references, contexts, forms, _ = map(list, zip(*tests, strict=True))
    alone = translator.translate(sources)
    translator.use_memory(arguments.memory)
    drafts = translator.drafts(sources, contexts, forms)
    ours = [draft.translation for draft in drafts]
    copied = [draft.match.target if draft.match else "" for draft in drafts]
    bleu, chrf = BLEU(tokenize=tokenizer_for(references)), CHRF()

    def score(metric: BLEU | CHRF, texts: list[str], chosen: np.ndarray) -> float:
        return metric.corpus_score([texts[n] for n in chosen], [[references[n] for n in chosen]]).score

    def exact(texts: list[str], chosen: np.ndarray) -> float:
        return 100 * float(np.mean([texts[n] == references[n] for n in chosen]))

    approved = defaultdict(set)
    for source, target in PairReader(arguments.memory, **languages):
        approved[source].add(target)
    known = [n for n, source in enumerate(sources) if source in approved]
    kept = sum(ours[n] in approved[sources[n]] for n in known)
    print(f"{kept:,} of {len(known):,} known strings came back as the memory has them.\n")

    similarity = np.array([draft.match.similarity if draft.match else 0.0 for draft in drafts])
    bands = {f"{low} to {high}": (low <= similarity) & (similarity < high) for low, high in SIMILARITIES}
    rows = []
    for name, flags in ({"Known": similarity == 1} | bands | {"All": similarity >= 0}).items():
        if len(chosen := np.flatnonzero(flags)):
            bleus = [score(bleu, texts, chosen) for texts in (copied, alone, ours)]
            others = [x for texts in (alone, ours) for x in (score(chrf, texts, chosen), exact(texts, chosen))]
            rows.append([name, len(chosen), *bleus, *others])
    heads = ["Similarity", "Strings", "BLEU, copied", "BLEU, alone", "BLEU, with memory"]
    table([*heads, "chrF, alone", "Exact %, alone", "chrF, with memory", "Exact %, with memory"], rows)

    # Confidence, on the strings that the memory lacks
    confidence, lacking = np.array([draft.confidence for draft in drafts]), np.flatnonzero(similarity < 1)
    ranked = lacking[np.argsort(-confidence[lacking], kind="stable")]
    groups = {f"Fifth {number}": fifth for number, fifth in enumerate(np.array_split(ranked, 5), 1)}
    for low, high in CONFIDENCES:
        groups[f"{low} to {min(high, 1)}"] = ranked[(low <= confidence[ranked]) & (confidence[ranked] < high)]
    rows = []
    for name, chosen in groups.items():
        if len(chosen):
            mean = float(np.mean([score(chrf, ours, n) for n in chosen[:, None]]))
            sure = f"{confidence[chosen].mean():.2f}"
            rows.append([name, len(chosen), sure, mean, score(chrf, ours, chosen), exact(ours, chosen)])
    table(["Confidence", "Strings", "Mean confidence", "Mean chrF of a string", "chrF of all", "Exact %"], rows)


if __name__ == "__main__":
    main()
