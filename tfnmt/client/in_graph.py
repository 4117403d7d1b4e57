"""The steps that an export runs for a built-in memory or glossary, run here for any model. Importing this loads
TensorFlow. Each is traced once, and runs on the CPU."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tfnmt.base.ids import IMPOSSIBLE
from tfnmt.inference.results import Detail, Match, joined
from tfnmt.memory.lookup import Memory
from tfnmt.memory.matches import Matches
from tfnmt.memory.plan import Outcome, Plan, Queries
from tfnmt.memory.similarity import MATCHES
from tfnmt.text.glossary import Glossary


def on_cpu(function: Callable) -> Callable:
    """`function` as a graph, from arrays to arrays. Only the first axis of each may vary without a new trace."""
    graph, traces = tf.function(function, autograph=False), {}

    def spec_of(array: np.ndarray) -> tf.TensorSpec:
        return tf.TensorSpec([None, *array.shape[1:]], tf.as_dtype(array.dtype))

    def call(*arrays: Any) -> Any:
        specs = tf.nest.map_structure(spec_of, arrays)
        with tf.device("CPU"):
            if specs not in traces:
                traces[specs] = graph.get_concrete_function(*specs)
            tensors = tf.nest.map_structure(lambda array, spec: tf.constant(array, spec.dtype), arrays, specs)
            return tf.nest.map_structure(lambda tensor: tensor.numpy(), traces[specs](*tensors))

    return call


queries_of = on_cpu(Queries.of)
plan_of = on_cpu(Plan.of)
closest_of_both = on_cpu(Matches.before)
join = on_cpu(Plan.join)


def marker_of(terms: dict[str, str]) -> Callable[[np.ndarray], np.ndarray]:
    with tf.device("CPU"):
        return on_cpu(Glossary(terms).mark)


def searcher_of(memory: Memory) -> Callable[[np.ndarray, np.ndarray, np.ndarray], Matches]:
    return on_cpu(memory.look_up)


def stacked(rows: Sequence[tuple]) -> Matches:
    """The matches of several texts, from each one's source, target, similarity and approved."""
    fields = zip(zip(*rows, strict=True), (object, object, np.float32, object), strict=True)
    return Matches(*(np.array(field, dtype).reshape(-1, MATCHES) for field, dtype in fields))


def details_of(plan: Plan, parts: Sequence[Detail]) -> list[Detail]:
    """Each row's detail, given those of the plan's texts."""
    shape = len(parts), max((len(part.hypotheses) for part in parts), default=1)
    translations, scores = np.full(shape, "", object), np.full(shape, IMPOSSIBLE, np.float32)
    by_row: list[list[Detail]] = [[] for _ in plan.closest.similarity]
    for number, (part, row) in enumerate(zip(parts, plan.segments.row[plan.open], strict=True)):
        by_row[row].append(part)
        for rank, hypothesis in enumerate(part.hypotheses):
            translations[number, rank], scores[number, rank] = hypothesis.translation, hypothesis.score
    outcome = join(plan, Outcome(translations, scores, np.array([part.confidence for part in parts], np.float32)))

    details = []
    rows = zip(by_row, *(field.tolist() for field in (*outcome, *plan.closest[:3])), strict=True)
    for searched, texts, totals, confidence, source, target, similarity in rows:
        ranked = [(text.decode(), score) for text, score in zip(texts, totals, strict=True) if score > IMPOSSIBLE / 2]
        match = Match(source.decode(), target.decode(), round(similarity, 4)) if similarity else None
        details.append(joined(searched, ranked, confidence)._replace(match=match))
    return details
