"""Learns a vocabulary from a sample of the corpus: first how its languages are written, and then their tokens."""

from collections.abc import Sequence
from dataclasses import replace

import tensorflow as tf

from tfnmt.config.auto import vocabulary_size_for
from tfnmt.config.search import SearchConfig
from tfnmt.config.training import DataConfig
from tfnmt.formats.entries import Pair
from tfnmt.text.conventions import Conventions, strings
from tfnmt.text.normalising import normalise, repair
from tfnmt.text.reading import Reader
from tfnmt.text.restrictions import learn_restrictions
from tfnmt.text.sentence_pairs import split_pairs
from tfnmt.text.spans import mask
from tfnmt.text.vocabulary import Vocabulary, known_characters


def choose_vocabulary(
    sample: list[Pair],
    total: int,  # pairs in the whole corpus
    languages: Sequence[str | None],
    data: DataConfig,
    search: SearchConfig,
    given: Vocabulary | int | None,  # one to use, the size of one to train, or None to choose
    widen: bool,  # for fine-tuning: a given vocabulary keeps its tokens, and learns the rest of this text too
) -> Vocabulary:
    parent = given if isinstance(given, Vocabulary) else None
    if parent and not widen:
        return parent
    sentences = split_pairs(sample, search.protect, search.split_sentences)
    raw = [repair(tf.constant(side)) for side in zip(*sentences, strict=True)]
    masked_sources, masked_targets = (mask(side, search.protect).text for side in raw)
    characters = known_characters(strings(normalise(masked_sources)))
    conventions: Conventions | None = Conventions.learn(masked_sources, masked_targets, languages)
    if parent:  # it goes on under the rules that it learned
        characters = "".join(sorted({*characters, *parent.source_characters}))
        conventions = parent.conventions and conventions and parent.conventions.widened(conventions)
    if conventions and conventions.capitals_mark_names:
        characters = "".join(sorted({*characters, *characters.lower()}))

    reader = Reader(characters, {}, conventions, search.protect)
    sources, targets = map(strings, reader.pairs(*raw))
    if parent:
        new = widened(parent, Vocabulary.measure(sources, targets, parent.subwords))
    else:
        text = "".join(sources + targets)
        size = (
            given
            if isinstance(given, int)
            else vocabulary_size_for(len(text.encode()) * total // len(sample), len(set(text)))
        )
        new = Vocabulary.train(sources, targets, size, data.tokens)
    restrictions = learn_restrictions(new, sources, targets) if conventions and search.protect else {}
    if parent:
        restrictions = {
            token: sorted({*old, *restrictions.get(token, ())}) for token, old in parent.restrictions.items()
        }
    return replace(new, source_characters=characters, conventions=conventions, restrictions=restrictions)


def widened(old: Vocabulary, new: Vocabulary) -> Vocabulary:
    return replace(
        old,
        spellings=new.spellings | old.spellings,
        sentence_characters=max(old.sentence_characters, new.sentence_characters),
        length_ratio=max(old.length_ratio, new.length_ratio),
    )
