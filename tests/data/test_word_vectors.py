import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfnmt.base.ids import END
from tfnmt.data import word_vectors
from tfnmt.data.batching import EncodedPairs

SIZE, SHIFT = 200, 100  # a word's translation is its id plus SHIFT
KINDS = (range(10, 20), range(20, 50), range(50, 80))  # a sentence has a word of each, in this order
sentences = st.lists(st.integers(0, 9), min_size=1, max_size=6).map(np.array)


def random_table(size=SIZE, width=32):
    return np.random.default_rng(0).normal(size=(size, width)).astype(np.float32)


def translated(count):
    draw = np.random.default_rng(1)
    sources = [[int(draw.choice(kind)) for kind in KINDS] for _ in range(count)]
    return EncodedPairs.of([([*ids, END], [*(id_ + SHIFT for id_ in reversed(ids)), END]) for ids in sources])


def test_a_words_nearest_is_its_translation_and_then_come_words_of_its_kind():
    vectors = word_vectors.word_vectors([translated(600)], random_table())
    similarity = vectors @ vectors.T - 2 * np.eye(SIZE)
    assert similarity[10:80].argmax(axis=1).tolist() == list(range(10 + SHIFT, 80 + SHIFT))
    verbs, nouns = np.array(KINDS[1]), np.array(KINDS[2])
    assert similarity[np.ix_(verbs[:15], verbs[15:])].mean() > similarity[np.ix_(verbs, nouns)].mean() + 0.05


def test_an_unseen_token_keeps_its_random_vector():
    random = random_table()
    vectors = word_vectors.word_vectors([translated(50)], random)
    np.testing.assert_allclose(vectors[190:], word_vectors.unit(random[190:]), atol=1e-4)


@pytest.mark.parametrize("width", [1, 8, 50])
@given(pairs=st.lists(st.tuples(sentences, sentences), min_size=1, max_size=4))
def test_any_corpus_gives_vectors_of_length_one(pairs, width):
    vectors = word_vectors.word_vectors([EncodedPairs.of(pairs)], random_table(10, width))
    assert vectors.shape == (10, width) and np.isfinite(vectors).all()
    assert width == 1 or np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-3)


@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=4))
def test_places_pair_up_within_each_sentence(pairs):
    sources, targets = zip(*pairs, strict=True)
    places = word_vectors.every_pair_of_places(sources, targets)
    met = zip(np.concatenate(sources)[places[0]], np.concatenate(targets)[places[1]], strict=True)
    assert Counter(met) == Counter(cell for pair in pairs for cell in itertools.product(*pair))
