"""Files to a corpus that is ready to train on. The result is cached on disk, keyed by content."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from tfnmt.base.files import new_folder, read_json, write_json
from tfnmt.config.reading import FormatConfig
from tfnmt.config.search import SearchConfig
from tfnmt.config.training import DataConfig
from tfnmt.data.batching import Batches, EncodedPairs
from tfnmt.data.encoding import read_encoded, write_encoded
from tfnmt.data.fingerprint import fingerprint
from tfnmt.data.learning import choose_vocabulary
from tfnmt.data.split import source_key, spread, survey
from tfnmt.formats.entries import Pair
from tfnmt.formats.pairs import PairReader
from tfnmt.text.shortlist import Shortlist
from tfnmt.text.vocabulary import Vocabulary

CACHE_FORMAT = 1  # raise it when the same files and settings would give other tokens
SHORTLIST_PAIRS = 400_000


@dataclass(frozen=True)
class Corpus:
    vocabulary: Vocabulary
    pairs: EncodedPairs
    validation: list[Pair]  # raw text
    facts: dict[str, Any]  # languages and counts
    key: str  # in the cache

    def batches(self, batch_tokens: int = 1200, seed: int = 0) -> Batches:
        return Batches(self.pairs, batch_tokens, seed)

    def target_counts(self) -> np.ndarray:
        """How often each token [vocabulary] occurs in the targets."""
        counts, starts = np.zeros(len(self.vocabulary), np.int64), self.pairs.starts()
        for first in range(0, len(starts), 100_000):
            lengths = self.pairs.lengths[first : first + 100_000]
            in_target = np.repeat(np.tile([False, True], len(lengths)), lengths.ravel())
            tokens = self.pairs.tokens[starts[first, 0] :][: len(in_target)]
            counts += np.bincount(tokens[in_target], minlength=len(counts))
            self.pairs.release()
        return counts


def prepare(
    data: DataConfig,
    reading: FormatConfig,
    search: SearchConfig,
    cache: Path,
    vocabulary: Vocabulary | int | None = None,  # one to use, the size of one to train, or None to choose
    widen: bool = False,
    key: str | None = None,  # where this corpus was cached before
) -> Corpus:
    """With `widen`, a given vocabulary keeps its tokens but learns this corpus's characters and lengths."""
    recipe = [CACHE_FORMAT, fingerprint(data), asdict(reading), data.tokens, data.max_length, data.span_rate]
    recipe += [search.protect, search.split_sentences, repr(vocabulary), widen]
    folder = cache / (key or hashlib.sha256(json.dumps(recipe).encode()).hexdigest()[:20])
    with new_folder(folder) as draft:
        if draft:
            build(draft, data, reading, search, vocabulary, widen)
    return load_prepared(folder)


def load_prepared(folder: Path) -> Corpus:
    validation = [(source, target) for source, target in read_json(folder / "validation.json")]
    return Corpus(
        Vocabulary.load(folder),
        read_encoded(folder),
        validation,
        read_json(folder / "facts.json"),
        folder.name,
    )


def reader(names: Sequence[str], reading: FormatConfig, **languages: Any) -> PairReader:
    return PairReader([Path(name) for name in names], **asdict(reading) | languages)


def build(
    folder: Path,
    data: DataConfig,
    reading: FormatConfig,
    search: SearchConfig,
    given: Vocabulary | int | None,
    widen: bool,
) -> None:
    training = reader(data.train, reading)
    seen = survey(training, hold_out=not data.valid)
    languages = {"source_lang": training.source_lang, "target_lang": training.target_lang}
    offered = list(reader(data.valid, reading, **languages)) if data.valid else seen.held_out
    validation = spread(offered)
    vocabulary = choose_vocabulary(
        seen.sample, seen.count, (training.source_lang, training.target_lang), data, search, given, widen
    )

    keys, met = {source_key(source) for source, _ in validation}, Counter[bytes]()

    def kept_pairs() -> Iterator[Pair]:
        for pair in training:
            key = source_key(pair[0])
            if key in keys:
                met[key] += 1
            if data.valid or key not in keys:
                yield pair

    dropped = write_encoded(kept_pairs(), seen.count, folder, vocabulary, data, search)
    encoded = read_encoded(folder)
    shortlist, lengths = Shortlist.learn(*encoded.sample(SHORTLIST_PAIRS), len(vocabulary)), encoded.lengths
    shortlist = shortlist.joined(vocabulary.shortlist) if vocabulary.shortlist else shortlist
    facts = languages | {
        "pairs_read": seen.count + training.dropped.total(),
        "dropped": training.dropped + dropped,
        "held_out": 0 if data.valid else met.total(),
        "training_examples": len(lengths),
        "target_tokens": int(lengths[:, 1].sum()),
        "validation_offered": len(offered),
        "validation_pairs": len(validation),
        "validation_also_in_training": sum(source_key(s) in met for s, _ in validation) if data.valid else 0,
    }
    replace(vocabulary, shortlist=shortlist).save(folder)
    write_json(folder / "validation.json", validation)
    write_json(folder / "facts.json", facts)


def load_corpus(
    train: Sequence[str | Path],
    valid: Sequence[str | Path] = (),
    *,
    vocabulary_size: int | None = None,
    cache: str | Path = "runs/.cache",
    **reading: Any,
) -> Corpus:
    """What `fit` trains on, for your own `model.fit`. `reading` is source_lang, columns and so on."""
    data = DataConfig(train=tuple(map(str, train)), valid=tuple(map(str, valid)))
    return prepare(data, FormatConfig(**reading), SearchConfig(), Path(cache), vocabulary_size)
