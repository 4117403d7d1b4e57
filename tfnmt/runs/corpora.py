"""The corpus of a new run, and of one that exists: from the cache, or else from its files again."""

from dataclasses import replace
from pathlib import Path

from tfnmt.base.errors import UserError
from tfnmt.config.resolve import Settings
from tfnmt.data.batching import EncodedPairs
from tfnmt.data.corpus import Corpus, load_cached, prepare
from tfnmt.data.fingerprint import Fingerprint
from tfnmt.data.preparation import Recipe
from tfnmt.runs.checkpoints import load_vocabulary
from tfnmt.runs.folder import Run


def new_corpus(settings: Settings, vocabulary_size: int | None, replays: bool, cache: Path) -> Corpus:
    data = settings.data
    recipe = Recipe(data, settings.reading, settings.search, vocabulary_size)
    if data.vocabulary_from:
        recipe = replace(recipe, vocabulary=load_vocabulary(Run(Path(data.vocabulary_from))))
    if data.init_from:
        parent = Run(Path(data.init_from))
        recipe = replace(recipe, vocabulary=load_vocabulary(parent), widen=True, corrections=None)
        if replays:
            recipe = replace(recipe, replay=replay_of(parent, cache), replay_languages=parent.languages)
    return prepare(recipe, cache)


def corpus_of(run: Run, settings: Settings, cache: Path) -> Corpus:
    """What the run trains on. `settings` say where its files are now."""
    facts, vocabulary = run.record.data, load_vocabulary(run)
    corpus = load_cached(run.cache / run.record.cache)
    if not corpus:
        if Fingerprint.of(settings.data) != run.record.fingerprint:
            raise UserError(f"The files that {run.folder} trained on have changed.")
        parent = settings.data.init_from
        replay = replay_of(Run(Path(parent)), cache) if parent and facts.replayed_examples else []
        if facts.replayed_examples and not replay:
            raise UserError(f"{run.folder} replays the data of {parent}, whose files and cache are both gone.")
        data = replace(settings.data, check_corpus=False)  # it has been accepted once
        recipe = Recipe(
            data, settings.reading, settings.search, vocabulary, corrections=facts.corrections, replay=replay
        )
        corpus = prepare(recipe, cache)
    return replace(corpus, vocabulary=vocabulary, validation=run.validation)


def replay_of(parent: Run, cache: Path) -> list[EncodedPairs]:
    """The parent's own pairs and those that it replayed, or none if neither its cache nor its files are at hand."""
    try:
        corpus = corpus_of(parent, parent.settings, cache)
    except UserError:
        return []
    return [part for part in (corpus.pairs, corpus.replay) if part]
