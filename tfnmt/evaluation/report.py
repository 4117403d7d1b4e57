"""One self-contained HTML page about a test. All text from files and models is escaped."""

from collections import defaultdict
from collections.abc import Sequence
from html import escape

import numpy as np

from tfnmt.evaluation.inputs import System, TestSet
from tfnmt.evaluation.scoring import BLEU_ORDER, Evaluation, Result, Scored
from tfnmt.evaluation.summary import BAND_HEAD, band_rows, training_overlap, with_interval
from tfnmt.inference import heatmaps

EXAMPLES, MAPS, LENGTH_GROUPS = 10, 4, 5
MAP_CHARACTERS = 150
STYLE = """
table.list { border-collapse: collapse; margin-bottom: 1.5em }
.list th, .list td { text-align: left; vertical-align: top;
  padding: .35em .9em .35em 0; border-bottom: 1px solid #dde3ea }
.list td { overflow-wrap: anywhere; min-width: 3em; max-width: 24em }
"""


def table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Of plain text. With no rows there is no table."""
    body = "".join("<tr>" + "".join(f'<td dir="auto">{escape(cell)}' for cell in row) for row in rows)
    return f'<table class="list"><tr>{"".join(f"<th>{escape(name)}" for name in head)}{body}</table>' if rows else ""


def length_groups(lengths: np.ndarray) -> dict[str, np.ndarray]:
    """The strings' numbers, in groups of about one size. Those too short for BLEU are kept apart."""
    quantiles = np.quantile(lengths, np.linspace(0, 1, LENGTH_GROUPS + 1)[1:], method="lower")
    group = np.searchsorted(np.unique([1, BLEU_ORDER - 1, *quantiles]), lengths)
    groups = {}
    for number in np.unique(group):
        strings = np.flatnonzero(group == number)
        shortest, longest = lengths[strings].min(), lengths[strings].max()
        groups[f"{shortest} to {longest}" if shortest < longest else str(longest)] = strings
    return groups


def file_groups(test: TestSet) -> dict[str, np.ndarray]:
    groups = defaultdict(list)
    for number, path in enumerate(test.files):
        groups[str(path)].append(number)
    return {name: np.array(strings) for name, strings in groups.items()}


def by_group(evaluation: Evaluation, scored: Scored, title: str, groups: dict[str, np.ndarray]) -> str:
    rows = []
    for name, strings in groups.items():
        part = scored.part(strings)
        bleu = f"{scored.bleu.of(strings):.1f}" if evaluation.suits_bleu(strings) else ""
        rows.append([name, f"{part.strings:,}", f"{part.exact:.1f}%", f"{part.chrf:.1f}", bleu])
    return table([title, "Strings", "Exact", "chrF", "BLEU"], rows)


def examples(test: TestSet, system: System, numbers: np.ndarray) -> str:
    def cells(number: int) -> dict[str, str]:
        has_lines = test.contexts is None  # aligned text, and not entries
        shown = {"File": f"{test.files[number]}:{number + 1}" if has_lines else str(test.files[number])}
        if test.sources:
            shown["Source"] = test.sources[number]
        shown |= {"Reference": test.references[0][number], "Translation": system.translations[number]}
        if system.drafts:
            draft = system.drafts[number]
            shown["Match, confidence"] = f"{draft.band}, {draft.confidence:.2f}"
        return shown

    return table(list(cells(0)), [list(cells(number).values()) for number in numbers[:EXAMPLES]])


def attention(sources: list[str], system: System) -> list[str]:
    """Heat maps of a few short strings from across the test, which the model and not a memory translated."""
    if system.drafts:
        sources = [source for source, draft in zip(sources, system.drafts, strict=True) if draft.band == "new"]
    short = [source for source in sources if 0 < len(source.strip()) <= MAP_CHARACTERS]
    chosen = short[:: max(1, len(short) // MAPS)][:MAPS]
    if not (system.translator and chosen):
        return []
    return ["<h3>Attention</h3>", *map(heatmaps.table, chosen, system.translator.detailed(chosen), strict=True)]


def close_look(evaluation: Evaluation, scored: Scored, result: Result) -> list[str]:
    test, system = evaluation.test, scored.system
    parts = [f"<h2>{escape(system.name)}</h2><p>{training_overlap(result)}</p>"]
    if result.bands:
        parts += ["<h3>By match with the memory</h3>", table(BAND_HEAD, band_rows(result))]
    parts += ["<h3>By length</h3>", by_group(evaluation, scored, "Reference tokens", length_groups(evaluation.lengths))]
    if len(files := file_groups(test)) > 1:
        parts += ["<h3>By file</h3>", by_group(evaluation, scored, "File", files)]

    # Of equally bad strings, the longest say the most.
    wrong = np.flatnonzero(~scored.exact & (evaluation.lengths > 0))
    chrf = np.array([scored.chrf.of([number]) for number in wrong.tolist()])
    order = np.lexsort((-evaluation.lengths[wrong], chrf))
    parts += ["<h3>The worst strings, by chrF</h3>", examples(test, system, wrong[order])]
    for title, sizes in (("Likely repeats", scored.repeats), ("Likely omissions", scored.omissions)):
        found = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        parts += [f"<h3>{title}: {len(found):,} of {len(sizes):,}</h3>", examples(test, system, found)]
    return parts + attention(test.sources or [], system)


def render(evaluation: Evaluation) -> str:
    results = evaluation.results
    scores = [
        [
            result.system,
            with_interval(result, "bleu") if evaluation.suits_bleu() else "",
            with_interval(result, "chrf"),
            f"{result.exact:.1f}%",
            f"{result.brevity_penalty:.3f}",
        ]
        for result in results
    ]
    parts = [
        table(["System", "BLEU", "chrF", "Exact", "Brevity penalty"], scores),
        f"<p>{results[0].strings:,} strings. BLEU signature: <code>{escape(results[0].signature)}</code>. "
        f"BLEU is left blank for strings of under {BLEU_ORDER} tokens, where it means nothing. "
        "Intervals are 95%, by bootstrap. A p-value under 0.05 means that the difference from the first system "
        "is unlikely to be chance.</p>",
    ]
    for scored, result in zip(evaluation.scored, results, strict=True):
        parts += close_look(evaluation, scored, result)
    return heatmaps.page("Translation report", "\n".join(parts), STYLE)
