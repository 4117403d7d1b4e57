"""Calls a model's signatures on any amount of text, with the caller's own glossary and memory."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np

from tfnmt.base.errors import UserError
from tfnmt.base.ids import IMPOSSIBLE
from tfnmt.base.runtime import cores
from tfnmt.client.batching import RowTooLong as RowTooLong
from tfnmt.client.batching import as_rows, check_sizes, in_batches
from tfnmt.config.search import SearchConfig
from tfnmt.formats.terms import read_glossary
from tfnmt.inference.contract import CROWDED, Arrays, plain_inputs
from tfnmt.inference.results import Detail, Draft, Hypothesis, confidence_in, unpack
from tfnmt.memory.similarity import GUIDING, NO_FORM

if TYPE_CHECKING:  # TensorFlow is imported only where it is needed
    from tfnmt.memory.lookup import Memory
    from tfnmt.memory.matches import Matches

REFUSED = "The model refused a text as too long. Split it into paragraphs."
NO_ATTENTION = np.zeros((0, 0), np.float32)


class Model(Protocol):
    """A run, an export or a server."""

    @property
    def signatures(self) -> Collection[str]: ...

    def predict(self, signature: str, inputs: Arrays, outputs: Sequence[str] = ()) -> Arrays: ...

    def close(self) -> None: ...


class Translator:
    """What `tfnmt.load` returns. Results come in the order of the texts, and a repeated text is translated once."""

    def __init__(
        self,
        model: Model,
        languages: tuple[str | None, str | None] | None = None,
        beam_size: int | None = None,
        in_flight: int | None = None,
    ) -> None:
        self.in_flight = in_flight or cores()  # batches at once
        self.model, self.known_languages, self.beam_size = model, languages, beam_size
        self.mark_terms: Callable[[np.ndarray], np.ndarray] | None = None
        self.look_up: Callable[[np.ndarray, np.ndarray, np.ndarray], Matches] | None = None

    @cached_property
    def languages(self) -> tuple[str | None, str | None]:
        if self.known_languages:
            return self.known_languages
        outputs = self.model.predict("detailed", plain_inputs("detailed", [b""]), ("source_lang", "target_lang"))
        return outputs["source_lang"][0].decode() or None, outputs["target_lang"][0].decode() or None

    @property
    def has_memory(self) -> bool:
        """Whether a memory is in use: the caller's, or one built into the export."""
        return self.look_up is not None or "recall" in self.model.signatures

    def use_glossary(self, glossary: Mapping[str, str] | str | Path, **reading: Any) -> None:
        """From now on, require these terms. `reading` may give a file's `columns` and `encoding`."""
        from tfnmt.client.in_graph import marker_of

        if not isinstance(glossary, Mapping):
            glossary = read_glossary(Path(glossary), **self.with_languages(reading))
        self.mark_terms = marker_of(dict(glossary))

    def use_memory(self, memory: Sequence[str | Path] | str | Path | Memory, **reading: Any) -> None:
        """From now on, use the pairs in these files and folders, ahead of any built-in memory. `reading` may give
        their `columns` and `encoding`."""
        from tfnmt.client.in_graph import searcher_of
        from tfnmt.memory.building import Memory, read_memory

        if not isinstance(memory, Memory):
            memory = read_memory([memory] if isinstance(memory, str | Path) else memory, **self.with_languages(reading))
        self.look_up = searcher_of(memory)

    def with_languages(self, reading: dict[str, Any]) -> dict[str, Any]:
        source, target = self.languages
        return reading | {
            "source_lang": reading.get("source_lang") or source,
            "target_lang": reading.get("target_lang") or target,
        }

    def translate(self, texts: Iterable[str], beam_size: int | None = None) -> list[str]:
        def translate_batch(inputs: Arrays) -> list[str]:
            found = self.model.predict("serving_default", inputs)["translation"]
            if any(row.strip() and not translation for row, translation in zip(inputs["text"], found, strict=True)):
                raise UserError(REFUSED)
            return [translation.decode() for translation in found]

        # A built-in memory must see a text before the glossary changes it.
        if self.look_up or (self.mark_terms and self.has_memory) or beam_size is not None or self.beam_size:
            return [draft.translation for draft in self.drafts(texts, beam_size=beam_size)]
        rows = as_rows(texts)
        return in_batches(translate_batch, {"text": self.marked(rows, range(len(rows)))}, self.in_flight)

    def drafts(
        self,
        texts: Iterable[str],
        contexts: Iterable[str] | None = None,
        forms: Iterable[int | None] | None = None,
        beam_size: int | None = None,
    ) -> list[Draft]:
        """The translation of each text, with its confidence and the memory's closest entry.

        Where entries disagree, a text's context (a msgctxt, an id or a key) and its plural form (the n of
        msgstr[n], or None) choose among them.
        """
        details = self.search_rows(as_rows(texts), contexts, forms, beam_size, in_detail=False)
        return [Draft.of(detail.hypotheses[0].translation, detail.confidence, detail.match) for detail in details]

    def detailed(self, texts: Iterable[str], beam_size: int | None = None) -> list[Detail]:
        """The n best translations of each text, with scores, tokens, attention, confidence and the closest entry."""
        return self.search_rows(as_rows(texts), None, None, beam_size, in_detail=True)

    def score(self, sources: Iterable[str], targets: Iterable[str]) -> list[float]:
        """log P(target | source) of each pair."""
        inputs = {"source": as_rows(sources), "target": as_rows(targets)}
        if len(inputs["source"]) != len(inputs["target"]):
            raise UserError(f"There are {len(inputs['source'])} sources but {len(inputs['target'])} targets.")
        scores = in_batches(
            lambda batch: self.model.predict("score", batch)["log_prob"].tolist(), inputs, self.in_flight, [*inputs]
        )
        if refused := [number for number, score in enumerate(scores, 1) if score < IMPOSSIBLE / 2]:
            raise UserError(f"Pair {refused[0]} is too long to score. Split it into sentences.")
        return scores

    def search_rows(
        self,
        rows: np.ndarray,
        contexts: Iterable[str] | None,
        forms: Iterable[int | None] | None,
        beam_size: int | None,
        in_detail: bool,
    ) -> list[Detail]:
        """The memory supplies what it can, the glossary marks the rest, and the model translates that."""
        size = (self.beam_size or 0) if beam_size is None else SearchConfig(beam_size=beam_size).beam_size
        if not (len(rows) and self.has_memory):
            return self.search(self.marked(rows, range(len(rows))), None, size, in_detail)
        from tfnmt.client import in_graph

        context = np.full(len(rows), b"", object) if contexts is None else as_rows(contexts, "Context")
        form = np.array(
            [NO_FORM if n is None else n for n in ([None] * len(rows) if forms is None else forms)], np.int32
        )
        if not len(rows) == len(context) == len(form):
            raise UserError(f"There are {len(rows)} texts, {len(context)} contexts and {len(form)} forms.")
        queries = in_graph.queries_of(rows)
        plan = in_graph.plan_of(queries, self.matches_of(queries.text, context[queries.row], form[queries.row]))
        texts = self.marked(plan.texts, plan.segments.row[plan.open])
        return in_graph.details_of(plan, self.search(texts, plan.matches, size, in_detail))

    def matches_of(self, texts: np.ndarray, contexts: np.ndarray, forms: np.ndarray) -> Matches:
        """From the caller's memory and the built-in one. The caller's wins ties."""
        from tfnmt.client import in_graph

        def recall(inputs: Arrays) -> list[tuple]:
            outputs = self.model.predict("recall", inputs)
            return list(zip(*(outputs[name] for name in in_graph.Matches._fields), strict=True))

        found = [self.look_up(texts, contexts, forms)] if self.look_up else []
        if "recall" in self.model.signatures:
            found.append(
                in_graph.stacked(
                    in_batches(recall, {"text": texts, "context": contexts, "form": forms}, self.in_flight)
                )
            )
        return in_graph.closest_of_both(*found) if len(found) > 1 else found[0]

    def marked(self, rows: np.ndarray, numbers: Iterable[int]) -> np.ndarray:
        """`rows` with the glossary's terms marked. They are parts of the caller's texts with these `numbers`."""
        if self.mark_terms and len(rows):
            rows = self.mark_terms(rows)
            check_sizes(rows, numbers)
        return rows

    def search(self, texts: np.ndarray, matches: Matches | None, beam_size: int, in_detail: bool) -> list[Detail]:
        """The model's translations. An export of format 1 takes no guidance from `matches`."""
        signature = "guided" if "guided" in self.model.signatures else "detailed"
        inputs = plain_inputs(signature, texts)
        inputs["beam_size"][:] = beam_size
        if signature == "guided":
            inputs["in_detail"][:] = in_detail
            if matches:
                inputs.update(
                    match_source=matches.source, match_target=matches.target, match_similarity=matches.similarity
                )

        def briefly(batch: Arrays) -> list[Detail]:
            outputs = self.model.predict(
                signature, batch, ["translations", "scores"] + ["confidence"] * (signature == "guided")
            )
            rows = zip(
                outputs["translations"][:, 0],
                outputs["scores"][:, 0].tolist(),
                confidence_in(outputs).tolist(),
                strict=True,
            )
            return [
                Detail([Hypothesis(text.decode(), score, [])], [], NO_ATTENTION, sure) for text, score, sure in rows
            ]

        def fully(batch: Arrays) -> list[Detail]:
            outputs = self.model.predict(signature, batch)
            details = unpack(outputs)
            for row in np.flatnonzero(outputs["status"] == CROWDED):
                (details[row],) = unpack(self.model.predict(signature, {name: x[[row]] for name, x in batch.items()}))
            return details

        # A batch pays for guidance as a whole, so texts that have none go together.
        is_guided = matches.similarity[:, 0] >= GUIDING if matches else None
        details = in_batches(fully if in_detail else briefly, inputs, self.in_flight, groups=is_guided)
        if not all(detail.hypotheses and detail.hypotheses[0].score > IMPOSSIBLE / 2 for detail in details):
            raise UserError(REFUSED)
        return details

    def close(self) -> None:
        self.model.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
