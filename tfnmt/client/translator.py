"""Calls a model's signatures on any amount of text, in batches that run side by side."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np

from tfnmt.base.errors import UserError
from tfnmt.base.ids import IMPOSSIBLE
from tfnmt.config.search import MAX_ROW_BYTES, SearchConfig
from tfnmt.formats.terms import read_glossary
from tfnmt.inference.results import Detail, unpack

BATCH_ROWS = 64  # within the batch size of any sensibly configured server
BATCH_BYTES = 20_000
IN_FLIGHT = 4


class Model(Protocol):
    def predict(
        self, signature: str, inputs: dict[str, np.ndarray], outputs: Sequence[str] = ()
    ) -> dict[str, np.ndarray]: ...

    def close(self) -> None: ...


class RowTooLong(UserError):
    def __init__(self, index: int, size: int, noun: str = "Text") -> None:
        super().__init__(
            f"{noun} {index + 1} has {size:,} bytes, and the limit is {MAX_ROW_BYTES:,}. Split it into paragraphs."
        )
        self.index, self.size = index, size


class Translator:
    """What `tfnmt.load` returns. Results come in the order of the texts."""

    def __init__(
        self,
        model: Model,
        languages: tuple[str | None, str | None] | None = None,
        beam_size: int | None = None,
    ) -> None:
        self.model, self.known_languages, self.beam_size = model, languages, beam_size
        self.mark: Callable[[np.ndarray], np.ndarray] = np.asarray

    @cached_property
    def languages(self) -> tuple[str | None, str | None]:
        if self.known_languages:
            return self.known_languages
        inputs = self.with_beam(np.array([b""], object), None)
        outputs = self.model.predict("detailed", inputs, ("source_lang", "target_lang"))
        return outputs["source_lang"][0].decode() or None, outputs["target_lang"][0].decode() or None

    def use_glossary(self, glossary: Mapping[str, str] | str | Path, **reading: Any) -> None:
        """From now on, require these terms. `reading` may give a file's `columns` and `encoding`."""
        from tfnmt.text.glossary import Glossary  # this loads TensorFlow

        if not isinstance(glossary, Mapping):
            glossary = read_glossary(
                Path(glossary), source_lang=self.languages[0], target_lang=self.languages[1], **reading
            )
        terms = Glossary(dict(glossary))
        self.mark = lambda rows: terms.mark(rows).numpy()

    def translate(self, texts: Iterable[str], beam_size: int | None = None) -> list[str]:
        def translate_batch(rows: np.ndarray) -> list[str]:
            if beam_size is None and self.beam_size is None:
                found = self.model.predict("serving_default", {"text": rows})["translation"]
            else:
                found = self.model.predict("detailed", self.with_beam(rows, beam_size), ["translations"])[
                    "translations"
                ][:, 0]
            if any(row.strip() and not translation for row, translation in zip(rows, found, strict=True)):
                raise UserError("The model refused a text as too long. Split it into paragraphs.")
            return [translation.decode() for translation in found]

        return in_batches(translate_batch, as_rows(texts, self.mark))

    def detailed(self, texts: Iterable[str], beam_size: int | None = None) -> list[Detail]:
        """The n best translations of each text, with scores, tokens and attention."""
        return in_batches(
            lambda rows: unpack(self.model.predict("detailed", self.with_beam(rows, beam_size))),
            as_rows(texts, self.mark),
        )

    def score(self, sources: Iterable[str], targets: Iterable[str]) -> list[float]:
        """log P(target | source) of each pair."""
        sides = as_rows(sources), as_rows(targets)
        if len(sides[0]) != len(sides[1]):
            raise UserError(f"There are {len(sides[0])} sources but {len(sides[1])} targets.")
        scores = in_batches(
            lambda source, target: self.model.predict("score", {"source": source, "target": target})[
                "log_prob"
            ].tolist(),
            *sides,
        )
        if refused := [number for number, score in enumerate(scores, 1) if score < IMPOSSIBLE / 2]:
            raise UserError(f"Pair {refused[0]} is too long to score. Split it into sentences.")
        return scores

    def with_beam(self, rows: np.ndarray, beam_size: int | None) -> dict[str, np.ndarray]:
        size = self.beam_size if beam_size is None else SearchConfig(beam_size=beam_size).beam_size
        return {"text": rows, "beam_size": np.full(len(rows), size or 0, np.int32)}

    def close(self) -> None:
        self.model.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def as_rows(texts: Iterable[str], mark: Callable[[np.ndarray], np.ndarray] = np.asarray) -> np.ndarray:
    if isinstance(texts, str | bytes):
        raise UserError("Give a list of texts, not one string: translate([text]).")
    texts = list(texts)
    if wrong := [number for number, text in enumerate(texts, 1) if not isinstance(text, str)]:
        raise UserError(f"Text {wrong[0]} is {texts[wrong[0] - 1]!r:.40}, not a string.")

    def checked(rows: np.ndarray) -> np.ndarray:
        for index, row in enumerate(rows):
            if len(row) > MAX_ROW_BYTES:
                raise RowTooLong(index, len(row))
        return rows

    rows = checked(np.array([text.encode(errors="replace") for text in texts], object))
    return checked(mark(rows)) if len(rows) else rows


def in_batches(call: Callable[..., list], *columns: np.ndarray) -> list:
    """`call` on batches of rows of similar length, with its results back in the rows' order."""
    sizes = [sum(map(len, row)) for row in zip(*columns, strict=True)]
    batches: list[list[int]] = []
    for index in sorted(range(len(sizes)), key=lambda index: -sizes[index]):
        if not batches or len(batches[-1]) >= min(BATCH_ROWS, BATCH_BYTES // max(1, sizes[batches[-1][0]])):
            batches.append([])
        batches[-1].append(index)
    results: list = [None] * len(sizes)
    with ThreadPoolExecutor(IN_FLIGHT) as pool:
        mapping = pool.map if len(batches) > 1 else map
        for batch, found in zip(
            batches, mapping(lambda batch: call(*(column[batch] for column in columns)), batches), strict=True
        ):
            for index, result in zip(batch, found, strict=True):
                results[index] = result
    return results
