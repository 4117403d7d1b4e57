"""A corpus that is ready to train on, and the cache that keeps it, keyed by content."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tfnmt.base.console import note
from tfnmt.base.files import new_folder
from tfnmt.base.records import UNREADABLE, Checksums, Damaged, checksums_of, read_record, verify, write_record
from tfnmt.config.reading import FormatConfig
from tfnmt.config.search import SearchConfig
from tfnmt.config.training import DataConfig
from tfnmt.data.batching import Batches, EncodedPairs
from tfnmt.data.encoding import read_encoded
from tfnmt.data.facts import CorpusFacts
from tfnmt.data.fingerprint import Fingerprint
from tfnmt.data.preparation import Preparation, Recipe
from tfnmt.data.trained_sources import TrainedSources
from tfnmt.formats.entries import Pair
from tfnmt.text.vocabulary import Vocabulary

CACHE_FORMAT = 2  # raise it when the same files and settings would give other tokens
CHECKSUMS = "checksums.json"


@dataclass(frozen=True)
class Corpus:
    vocabulary: Vocabulary
    pairs: EncodedPairs  # the user's own
    background: EncodedPairs | None
    replay: EncodedPairs | None  # from the run that is fine-tuned
    validation: list[Pair]  # raw text
    facts: CorpusFacts
    sources: TrainedSources | None  # unknown in an entry of format 1
    warnings: list[str]  # about its files
    key: str  # in the cache

    def batches(self, batch_tokens: int = 1200, seed: int = 0) -> Batches:
        return Batches(self.pairs, batch_tokens, seed)

    @property
    def parts(self) -> list[EncodedPairs]:
        return [part for part in (self.pairs, self.background, self.replay) if part]

    def target_counts(self) -> np.ndarray:
        """How often each token [vocabulary] occurs in the targets."""
        return np.sum([part.target_counts(len(self.vocabulary)) for part in self.parts], axis=0)


def cache_key(recipe: Recipe) -> str:
    data, search = recipe.data, recipe.search
    files = [asdict(Fingerprint.of(data)), asdict(recipe.reading), data.check_corpus]
    tokens = [data.tokens, data.max_length, data.span_rate, search.protect, search.split_sentences]
    replay = [hashlib.sha256(part.tokens.data).hexdigest() for part in recipe.replay]
    parent = [repr(recipe.vocabulary), recipe.widen, recipe.corrections, replay, recipe.replay_languages]
    return hashlib.sha256(json.dumps([CACHE_FORMAT, files, tokens, parent]).encode()).hexdigest()[:20]


def prepare(recipe: Recipe, cache: Path) -> Corpus:
    """The recipe's corpus, from the cache if a sound copy is there."""
    folder = cache / cache_key(recipe)
    if corpus := load_cached(folder):
        return corpus
    with new_folder(folder) as draft:
        if draft:
            Preparation(draft, recipe).write()
            write_record(draft / CHECKSUMS, checksums_of(draft))
    return load_prepared(folder)


def load_cached(folder: Path) -> Corpus | None:
    """None if there is no such entry. A damaged one is deleted."""
    if not folder.exists():
        return None
    try:
        if (folder / CHECKSUMS).exists():  # format 1 has none
            verify(folder, read_record(folder / CHECKSUMS, Checksums))
        corpus = load_prepared(folder)
        if (len(corpus.pairs.lengths), corpus.pairs.lengths.sum()) == (
            corpus.facts.training_examples,
            len(corpus.pairs.tokens),
        ):
            return corpus
    except (Damaged, FileNotFoundError, *UNREADABLE):
        pass
    note(f"The cached corpus {folder} is damaged, so it is prepared again.")
    shutil.rmtree(folder)
    return None


def load_prepared(folder: Path) -> Corpus:
    background, replay = (
        read_encoded(folder / part) if (folder / part).exists() else None for part in ("background", "replay")
    )
    return Corpus(
        vocabulary=Vocabulary.load(folder),
        pairs=read_encoded(folder),
        background=background,
        replay=replay,
        validation=read_record(folder / "validation.json", list[Pair]),
        facts=read_record(folder / "facts.json", CorpusFacts),
        sources=TrainedSources.of_model(folder),
        warnings=read_record(folder / "warnings.json", list[str]) if (folder / "warnings.json").exists() else [],
        key=folder.name,
    )


def load_corpus(
    train: Sequence[str | Path],
    valid: Sequence[str | Path] = (),
    *,
    vocabulary_size: int | None = None,
    cache: str | Path = "runs/.cache",
    check_corpus: bool = True,
    **reading: Any,
) -> Corpus:
    """What `fit` trains on, for your own `model.fit`. `reading` is source_lang, columns and so on."""
    data = DataConfig(train=tuple(map(str, train)), valid=tuple(map(str, valid)), check_corpus=check_corpus)
    return prepare(Recipe(data, FormatConfig(**reading), SearchConfig(), vocabulary_size), Path(cache))
