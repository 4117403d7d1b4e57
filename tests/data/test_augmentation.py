import pytest
import tensorflow as tf

from tests.text.corpora import shown, vocabulary_of
from tfnmt.base.ids import CLOSING_TAGS, FIRST_SPAN, OPENING_TAGS, RESERVED, SPANS_END
from tfnmt.config.search import SearchConfig
from tfnmt.data.augmentation import augmented
from tfnmt.data.demo import PEOPLE, PLACES, THINGS, demo_pairs
from tfnmt.text.pipeline import Pipeline


@pytest.fixture(scope="module")
def pipeline():
    return Pipeline(vocabulary_of(demo_pairs(300), "en", "zh"), SearchConfig())


@pytest.fixture(scope="module")
def copies(pipeline):
    sides = pipeline.encode_pairs(*map(tf.constant, zip(*demo_pairs(1000), strict=True)))
    return augmented(list(zip(*(side.to_list() for side in sides), strict=True)), 200, pipeline.vocabulary, True)


def test_altered_copies_have_the_same_spans_on_both_sides(copies):
    spans = [[sorted(id_ for id_ in side if FIRST_SPAN <= id_ < SPANS_END) for side in pair] for pair in copies[:200]]
    assert all(source and source == target for source, target in spans)
    assert all(s.count(a) == s.count(b) for s, _ in spans for a, b in zip(OPENING_TAGS, CLOSING_TAGS, strict=True))
    assert {id_ for source, _ in spans for id_ in source} == set(range(FIRST_SPAN, SPANS_END)) - {RESERVED}


def test_tags_wrap_a_word_and_its_translation(pipeline, copies):
    nouns = {english.split()[-1].lower(): chinese for english, *_, chinese in THINGS + PEOPLE + PLACES}
    right = []
    for pair in copies[:200]:
        for opening, closing in zip(OPENING_TAGS, CLOSING_TAGS, strict=True):
            if opening in pair[0]:
                inside = [side[side.index(opening) + 1 : side.index(closing)] for side in pair]
                english, chinese = shown(pipeline, tf.ragged.constant(inside))
                if english in nouns:
                    right.append(bool(set(chinese) & set(nouns[english])))
    assert len(right) > 15 and sum(right) > 0.9 * len(right)


def test_a_corpus_of_sentences_gains_phrases(pipeline, copies):
    sources, targets = (shown(pipeline, tf.ragged.constant(side)) for side in zip(*copies[200:], strict=True))
    assert len(sources) > 100 and max(len(source.split()) for source in sources) <= 4
    assert ("doctor.", "医生") in zip(sources, targets, strict=True)
