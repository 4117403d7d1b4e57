"""One self-contained HTML page about a test. All text from files and models is escaped."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import sacrebleu
import tensorflow as tf

from tfnmt.evaluation.faults import omissions, repeats
from tfnmt.evaluation.inputs import System, TestSet
from tfnmt.evaluation.scoring import count, with_interval
from tfnmt.inference import heatmaps
from tfnmt.metrics.bleu import Bleu
from tfnmt.metrics.tokenizer import tokenize

EXAMPLES, MAPS, LENGTH_GROUPS = 10, 4, 5
STYLE = """
table.list { border-collapse: collapse; margin-bottom: 1.5em }
.list th, .list td { text-align: left; vertical-align: top;
  padding: .35em .9em .35em 0; border-bottom: 1px solid #dde3ea }
.list td { overflow-wrap: anywhere; min-width: 3em; max-width: 24em }
.bar { display: inline-block; height: .8em; background: #1446a0; margin-right: .5em }
"""


def table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Cells are HTML already."""
    body = "".join("<tr>" + "".join(f'<td dir="auto">{cell}' for cell in row) for row in rows)
    return f'<table class="list"><tr>{"".join(f"<th>{escape(name)}" for name in head)}{body}</table>'


def tokens_of(texts: list[str], metric: Bleu) -> list[list[str]]:
    return tokenize(tf.constant(texts), metric.tokenize, metric.lowercase).to_list()


def by_length(test: TestSet, systems: list[System], lengths: np.ndarray, metric: Bleu) -> str:
    limits = np.unique(np.quantile(lengths, np.linspace(0, 1, LENGTH_GROUPS + 1)[1:], method="lower"))
    rows = []
    for group in range(len(limits)):
        chosen = np.flatnonzero(np.searchsorted(limits, lengths) == group)
        references = [[reference[number] for number in chosen] for reference in test.references]
        scores = [count(metric, [system.translations[number] for number in chosen], references) for system in systems]
        bars = [f'<span class="bar" style="width:{2 * score:.0f}px"></span>{score:.1f}' for score in scores]
        rows.append([f"{lengths[chosen].min()} to {lengths[chosen].max()}", f"{len(chosen):,}", *bars])
    return table(["Reference tokens", "Sentences", *(system.name for system in systems)], rows)


def examples(test: TestSet, system: System, numbers: Sequence[int]) -> str:
    columns = {"Source": test.sources, "Reference": test.references[0], "Translation": system.translations}
    shown = {name: texts for name, texts in columns.items() if texts}
    rows = [[str(number + 1), *(escape(texts[number]) for texts in shown.values())] for number in numbers[:EXAMPLES]]
    return table(["Line", *shown], rows) if rows else ""


def close_look(test: TestSet, system: System, references: list[Any], metric: Bleu) -> str:
    chrf = sacrebleu.CHRF()
    rows = zip(system.translations, zip(*test.references, strict=True), strict=True)
    scores = [chrf.sentence_score(text, wanted).score if any(wanted) else 100 for text, wanted in rows]
    parts = [
        f"<h2>{escape(system.name)}</h2><h3>The worst sentences, by chrF</h3>",
        examples(test, system, np.argsort(scores).tolist()),
    ]
    tokens = tokens_of(system.translations, metric)
    for title, fault in (("Likely repeats", repeats), ("Likely omissions", omissions)):
        sizes = np.array([fault(*pair) for pair in zip(tokens, references, strict=True)])
        found = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist()
        parts += [f"<h3>{title}: {len(found):,} of {len(sizes):,}</h3>", examples(test, system, found)]
    if system.translator and test.sources:
        short = [source for source in test.sources if 0 < len(source.strip()) <= 150]
        sources = short[:: max(1, len(short) // MAPS)][:MAPS]
        parts += ["<h3>Attention</h3>", *map(heatmaps.table, sources, system.translator.detailed(sources))]
    return "\n".join(parts)


def render(test: TestSet, systems: list[System], results: list[dict[str, Any]], metric: Bleu) -> str:
    references = list(zip(*(tokens_of(reference, metric) for reference in test.references), strict=True))
    scores = [
        [
            escape(result["system"]),
            with_interval(result, "bleu"),
            with_interval(result, "chrf"),
            f"{result['brevity_penalty']:.3f}",
        ]
        for result in results
    ]
    parts = [
        table(["System", "BLEU", "chrF", "Brevity penalty"], scores),
        f"<p>{len(references):,} sentences. BLEU signature: <code>{escape(results[0]['signature'])}</code>. "
        "Intervals are 95%, by bootstrap. A p-value under 0.05 means that the difference from the first system "
        "is unlikely to be chance.</p>",
        "<h2>BLEU by sentence length</h2>",
        by_length(test, systems, np.array([len(row[0]) for row in references]), metric),
        *(close_look(test, system, references, metric) for system in systems),
    ]
    return heatmaps.page("Translation report", "\n".join(parts), STYLE)
