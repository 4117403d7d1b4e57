"""Files to token ids: look the corpus over, hold out validation pairs, learn a vocabulary, and encode."""

import itertools
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from tfnmt.base.records import write_record
from tfnmt.config.reading import FormatConfig
from tfnmt.config.search import SearchConfig
from tfnmt.config.training import DataConfig
from tfnmt.data.batching import EncodedPairs
from tfnmt.data.encoding import read_encoded, write_encoded
from tfnmt.data.facts import CorpusFacts, Languages, differ
from tfnmt.data.inspection import Inspection
from tfnmt.data.learning import choose_vocabulary
from tfnmt.data.split import Survey, characters_in, source_key, spread, survey, thinned
from tfnmt.data.trained_sources import TrainedSources, source_hash
from tfnmt.formats.entries import Pair
from tfnmt.formats.pairs import PairReader
from tfnmt.text.shortlist import Shortlist
from tfnmt.text.vocabulary import Vocabulary

SHORTLIST_PAIRS = 400_000
LEAST_BORROWED_CHARACTERS = 1_000_000
REPLAYED_PAIRS = 300_000
MOST_CORRECTIONS = 2000  # so few pairs would give under 100 to validate on, and each of them is wanted in training


@dataclass(frozen=True)
class Recipe:
    """All that a prepared corpus follows from."""

    data: DataConfig
    reading: FormatConfig
    search: SearchConfig
    vocabulary: Vocabulary | int | None = None  # one to use, the size of one to learn, or None to choose
    widen: bool = False  # a given vocabulary keeps its tokens, but learns this corpus's characters and lengths
    corrections: bool | None = False  # train on every pair, and hold none out; None: if they are few
    replay: Sequence[EncodedPairs] = ()  # what the run that is fine-tuned trained on
    replay_languages: Languages = (None, None)  # a corpus in others replays nothing


class Preparation:
    """Writes a recipe's corpus into a folder, reading each file twice and holding none in memory."""

    def __init__(self, folder: Path, recipe: Recipe) -> None:
        self.folder, self.recipe = folder, recipe
        self.warnings: list[str] = []
        self.trained = array("I")  # the hash of each source that is encoded

    def write(self) -> None:
        data = self.recipe.data
        training = PairReader(data.train, **asdict(self.recipe.reading))
        own, corrections = self.survey_training(training)
        languages = training.source_lang, training.target_lang
        if data.valid:
            offered = list(self.inspected(self.reader(data.valid, languages)))
        else:
            offered = list(training) if corrections else own.held_out
        validation = spread(offered)
        background = self.reader(data.background, languages)
        other = survey(self.inspected(background), hold_out=False) if data.background else Survey(0, [], [])
        vocabulary = self.choose_vocabulary(own, other, languages)

        keys, met = {source_key(source) for source, _ in validation}, Counter[bytes]()
        holds_out = not data.valid and not corrections
        dropped = self.encode(watching_for(keys, training, met, holds_out), own.count, self.folder, vocabulary)
        background_kept = self.write_background(background, other.count, validation, vocabulary) if other.count else 0
        pairs = read_encoded(self.folder)
        borrowed = [read_encoded(self.folder / "background")] if background_kept else []

        facts = CorpusFacts(
            source_lang=languages[0],
            target_lang=languages[1],
            pairs_read=own.count + training.dropped.total(),
            dropped=dict(training.dropped + dropped),
            held_out=met.total() if holds_out else 0,
            training_examples=len(pairs.lengths),
            target_tokens=pairs.target_tokens(),
            validation_offered=len(offered),
            validation_pairs=len(validation),
            validation_also_in_training=sum(source_key(source) in met for source, _ in validation) if data.valid else 0,
            corrections=corrections,
            background_examples=sum(len(part.lengths) for part in borrowed),
            background_dropped=other.count - background_kept,
            replayed_examples=0 if differ(languages, self.recipe.replay_languages) else self.write_replay(pairs),
        )
        with_shortlist(vocabulary, [pairs, *borrowed]).save(self.folder)
        TrainedSources(np.unique(np.array(self.trained, np.uint32))).save(self.folder)
        for name, record in (("validation", validation), ("facts", facts), ("warnings", self.warnings)):
            write_record(self.folder / f"{name}.json", record)

    def reader(self, names: Sequence[str], languages: Languages) -> PairReader:
        reading = replace(self.recipe.reading, source_lang=languages[0], target_lang=languages[1])
        return PairReader(names, **asdict(reading))

    def inspected(self, pairs: PairReader) -> Iterator[Pair]:
        inspection = Inspection(pairs)
        yield from inspection
        self.warnings += inspection.verdict(may_stop=self.recipe.data.check_corpus)

    def survey_training(self, training: PairReader) -> tuple[Survey, bool]:
        """The first pass, and whether these are corrections."""
        corrections, has_validation = self.recipe.corrections, bool(self.recipe.data.valid)
        if corrections is None:
            corrections = not has_validation and sum(1 for _ in training) < MOST_CORRECTIONS
        return survey(self.inspected(training), hold_out=not has_validation and not corrections), corrections

    def choose_vocabulary(self, own: Survey, background: Survey, languages: Languages) -> Vocabulary:
        """The user's own text is half of what it learns from, if there is enough of that to learn from."""
        recipe = self.recipe
        borrowed = thinned(background.sample, max(characters_in(own.sample), LEAST_BORROWED_CHARACTERS))
        sample, total = own.sample + borrowed, own.count + len(borrowed)
        return choose_vocabulary(sample, total, languages, recipe.data, recipe.search, recipe.vocabulary, recipe.widen)

    def encode(self, pairs: Iterable[Pair], total: int, folder: Path, vocabulary: Vocabulary) -> Counter[str]:
        def noted() -> Iterator[Pair]:
            for pair in pairs:
                self.trained.append(source_hash(pair[0]))
                yield pair

        folder.mkdir(exist_ok=True)
        return write_encoded(noted(), total, folder, vocabulary, self.recipe.data, self.recipe.search)

    def write_background(self, pairs: PairReader, total: int, validation: list[Pair], vocabulary: Vocabulary) -> int:
        """Encode the pairs whose sources the user's own text lacks, and count them. One that it has would
        teach another wording, or give away a validation pair."""
        known = {*self.trained, *(source_hash(source) for source, _ in validation)}
        new = (pair for pair in pairs if source_hash(pair[0]) not in known)
        if not (first := next(new, None)):
            return 0
        before = len(self.trained)
        self.encode(itertools.chain([first], new), total, self.folder / "background", vocabulary)
        return len(self.trained) - before

    def write_replay(self, own: EncodedPairs) -> int:
        """Copy the parent's examples, but for those whose sources now have a new translation, and count them."""
        if not self.recipe.replay:
            return 0
        corrected = {source.tobytes() for source in own.sample(SHORTLIST_PAIRS)[0]}
        examples = [pair for part in self.recipe.replay for pair in zip(*part.sample(REPLAYED_PAIRS), strict=True)]
        kept = [pair for pair in examples if pair[0].tobytes() not in corrected]
        if kept:
            (self.folder / "replay").mkdir()
            replay = EncodedPairs.of(kept)
            (self.folder / "replay/tokens.bin").write_bytes(replay.tokens.tobytes())
            (self.folder / "replay/lengths.bin").write_bytes(replay.lengths.tobytes())
        return len(kept)


def watching_for(keys: set[bytes], pairs: Iterable[Pair], met: Counter[bytes], drop: bool) -> Iterator[Pair]:
    """The pairs, counting in `met` those whose sources have these keys, and with `drop` leaving them out."""
    for pair in pairs:
        key = source_key(pair[0])
        if key in keys:
            met[key] += 1
        if not (drop and key in keys):
            yield pair


def with_shortlist(vocabulary: Vocabulary, parts: Sequence[EncodedPairs]) -> Vocabulary:
    """Each part has its own say, so that a large background does not crowd out the user's wording."""
    shortlist = vocabulary.shortlist
    for part in parts:
        learned = Shortlist.learn(*part.sample(SHORTLIST_PAIRS), len(vocabulary))
        shortlist = learned.joined(shortlist) if shortlist else learned
    return replace(vocabulary, shortlist=shortlist)
