"""Each system's scores, over the whole test set and over parts of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import sacrebleu

from tfnmt.evaluation.faults import omissions, repeats
from tfnmt.evaluation.inputs import System, TestSet
from tfnmt.evaluation.statistics import Statistics
from tfnmt.metrics.tokenizer import tokenizer_for

BANDS = ("known", "close", "new")
BLEU_ORDER = 4  # on strings with fewer tokens, even a perfect translation has a BLEU of 0


@dataclass(frozen=True)
class Part:
    """The scores of some strings."""

    strings: int
    exact: float  # the percentage that equal a reference
    chrf: float


@dataclass(frozen=True)
class Band(Part):
    """The strings that are about as close to the memory, and what copying the closest entry scores on them."""

    copy_exact: float
    copy_chrf: float


@dataclass(frozen=True, kw_only=True)
class Result:
    """One system's scores. The fields are the keys of the JSON output, which leaves out those that are None."""

    system: str
    strings: int
    bleu: float
    bleu_interval: float
    bleu_p_value: float | None
    precisions: list[float]
    brevity_penalty: float
    hypothesis_length: int
    reference_length: int
    signature: str
    chrf: float
    chrf_interval: float
    chrf_p_value: float | None
    exact: float
    repeats: int  # translations that have one
    omissions: int
    trained_on: int | None
    not_trained_on: Part | None
    bands: dict[str, Band] | None  # the three, where they have strings, and "all"


class Scored(NamedTuple):
    """What is known of each string [strings] of one system."""

    system: System
    bleu: Statistics
    chrf: Statistics
    exact: np.ndarray
    repeats: np.ndarray
    omissions: np.ndarray

    def part(self, strings: np.ndarray) -> Part:
        """Of the strings with these numbers, of which there must be some."""
        return Part(len(strings), 100 * float(self.exact[strings].mean()), self.chrf.of(strings))


class Evaluation:
    """Systems compared on one test set. `tokenize`, `smooth` and `lowercase` are sacreBLEU's, for BLEU."""

    def __init__(
        self, test: TestSet, systems: Sequence[System], tokenize: str | None, smooth: str, lowercase: bool
    ) -> None:
        self.test = test
        tokenize = tokenize or tokenizer_for(test.references[0])
        self.bleu = sacrebleu.BLEU(lowercase, force=True, tokenize=tokenize, smooth_method=smooth)
        self.references = list(zip(*test.references, strict=True))  # [string][reference]
        self.reference_tokens = [[self.tokens(text) for text in texts] for texts in self.references]
        self.lengths = np.array([len(tokens[0]) for tokens in self.reference_tokens])
        self.scored = [self.score(system) for system in systems]
        # The first memory sorts the strings for every system, so that their bands can be compared.
        self.drafts = next((system.drafts for system in systems if system.drafts), None)

    def tokens(self, text: str) -> list[str]:
        return self.bleu.tokenizer(text.rstrip()).split()

    def suits_bleu(self, strings: np.ndarray | slice = slice(None)) -> bool:
        return bool(self.lengths[strings].max() >= BLEU_ORDER)

    def score(self, system: System) -> Scored:
        texts = system.translations
        tokens = list(zip(map(self.tokens, texts), self.reference_tokens, strict=True))
        return Scored(
            system,
            Statistics(self.bleu, texts, self.test.references),
            Statistics(sacrebleu.CHRF(), texts, self.test.references),
            self.exact(texts),
            np.array([repeats(*pair) for pair in tokens]),
            np.array([omissions(*pair) for pair in tokens]),
        )

    def exact(self, texts: Sequence[str]) -> np.ndarray:
        pairs = zip(texts, self.references, strict=True)
        return np.array([text.strip() in map(str.strip, wanted) for text, wanted in pairs])

    @cached_property
    def copying(self) -> dict[str, tuple[np.ndarray, float, float]]:
        """For each band: its strings, and the exact matches and chrF of their closest entries' translations."""
        if not self.drafts:
            return {}
        copies = [draft.match.target if draft.match else "" for draft in self.drafts]
        exact, chrf = self.exact(copies), Statistics(sacrebleu.CHRF(), copies, self.test.references)
        band = np.array([draft.band for draft in self.drafts])
        groups = {name: np.flatnonzero(band == name) for name in BANDS} | {"all": np.arange(len(band))}
        return {
            name: (strings, 100 * float(exact[strings].mean()), chrf.of(strings))
            for name, strings in groups.items()
            if len(strings)
        }

    @cached_property
    def results(self) -> list[Result]:
        return [self.result(scored) for scored in self.scored]

    def result(self, scored: Scored) -> Result:
        first, bleu, trained_on = self.scored[0], scored.bleu.whole, scored.system.trained_on
        untrained = np.flatnonzero([] if trained_on is None else ~trained_on)
        bands = {
            name: Band(**vars(scored.part(strings)), copy_exact=exact, copy_chrf=chrf)
            for name, (strings, exact, chrf) in self.copying.items()
        }
        return Result(
            system=scored.system.name,
            strings=len(self.references),
            bleu=bleu.score,
            bleu_interval=scored.bleu.interval(),
            bleu_p_value=None if scored is first else scored.bleu.p_value(first.bleu),
            precisions=bleu.precisions,
            brevity_penalty=bleu.bp,
            hypothesis_length=bleu.sys_len,
            reference_length=bleu.ref_len,
            signature=str(self.bleu.get_signature()),
            chrf=scored.chrf.whole.score,
            chrf_interval=scored.chrf.interval(),
            chrf_p_value=None if scored is first else scored.chrf.p_value(first.chrf),
            exact=100 * float(scored.exact.mean()),
            repeats=int(np.count_nonzero(scored.repeats)),
            omissions=int(np.count_nonzero(scored.omissions)),
            trained_on=None if trained_on is None else int(trained_on.sum()),
            not_trained_on=scored.part(untrained) if 0 < len(untrained) < len(self.references) else None,
            bands=bands or None,
        )
