import itertools

import numpy as np
import pytest
import tensorflow as tf

from tests.models import PAIRWISE, name_of, padded, random_model
from tests.search.searching import SPACE, A, B, C, Chain, D, E, kinds, listed, search
from tfnmt.base.errors import UserError
from tfnmt.base.ids import END, START
from tfnmt.config.search import SearchConfig
from tfnmt.search.candidates import CandidateTables
from tfnmt.search.decoding import beam_search
from tfnmt.search.ensemble import searchable
from tfnmt.search.forced import forced_log_probs, forced_token_log_probs
from tfnmt.text.shortlist import Shortlist

SIZE = E + 1
SOURCES = [[A, E, B, B, D, END], [END], [C, A, SPACE, END]]


def tiny(seed=0, **options):
    return random_model(seed, **{"vocabulary_size": SIZE} | options)


def forced_attention(model, sources, targets):
    return model.teacher_force(sources, targets).attention.numpy() * (targets.numpy() > 0)[..., None]


@pytest.mark.parametrize("options", PAIRWISE, ids=name_of)
def test_search_scores_and_attention_equal_forced_ones(options):
    model = tiny(**options)
    found = search(searchable([model]), SIZE, SOURCES, 3, [5, 2, 4])
    sources, targets = tf.repeat(padded(SOURCES), 3, axis=0), tf.constant(found.tokens.reshape(9, -1))
    np.testing.assert_allclose(found.model_log_probs.ravel(), model.score(sources, targets), atol=1e-4)
    forced = forced_attention(model, sources, targets)
    np.testing.assert_allclose(found.attention.reshape(forced.shape), forced, atol=1e-4)


def test_a_sentence_does_not_depend_on_its_batch_or_the_others_beam_sizes():
    model, beams, settings = searchable([tiny(3)]), [2, 5, 1], {"coverage_penalty": 0.3, "beam_margin": 1}
    together = search(model, SIZE, SOURCES, beams, **settings)
    for row, (source, beam) in enumerate(zip(SOURCES, beams, strict=True)):
        alone = search(model, SIZE, [source], beam, **settings)
        assert listed(together, row) == listed(alone)
        np.testing.assert_allclose(together.scores[row, :beam], alone.scores[0], atol=1e-5)


@pytest.mark.parametrize(("power", "coverage", "omission"), [(0.0, 0.0, 0.0), (1.0, 0.0, 0.4), (0.6, 0.5, 0.0)])
def test_a_wide_beam_equals_exhaustive_search(power, coverage, omission):
    model, source = tiny(vocabulary_size=A + 1), [A, SPACE, SPACE, END]
    everything = [[*words, END] for size in (1, 2, 3, 4) for words in itertools.product((SPACE, A), repeat=size)]
    batch = padded([source] * len(everything)), padded(everything)
    neglect = np.log(np.clip(forced_attention(model, *batch).sum(axis=1), 0.01, 1)).sum(axis=1)
    lengths = np.array([len(target) for target in everything])
    scores = (model.score(*batch).numpy() + omission * neglect) / lengths**power + coverage * neglect
    settings = {"length_penalty": power, "coverage_penalty": coverage, "omission_penalty": omission}
    found = search(searchable([model]), A + 1, [source], 40, [5], **settings)
    assert listed(found) == [everything[number] for number in np.argsort(-scores)]  # fewer than the 40 asked for
    np.testing.assert_allclose(found.scores[0, :30], -np.sort(-scores), atol=1e-4)


def test_a_sentence_keeps_to_its_own_shortlist_in_any_batch():
    size, draw = 400, np.random.default_rng(0)
    model = searchable([tiny(4, vocabulary_size=size)])
    shortlist = Shortlist(np.arange(100, 105), draw.integers(SPACE, size, (size, 20)))
    tables = CandidateTables(kinds(size), shortlist)
    together = search(model, size, SOURCES, 4, tables=tables)
    for row, source in enumerate(SOURCES):
        allowed = {*source, *shortlist.common, *shortlist.translations[source].ravel()}
        assert all(set(tokens) <= allowed for tokens in listed(together, row))
        alone = search(model, size, [source], 4, tables=tables)
        assert listed(together, row) == listed(alone)
        np.testing.assert_allclose(together.scores[row], alone.scores[0], atol=1e-5)
    forced = forced_token_log_probs(model, padded(SOURCES), tf.constant(together.tokens[:, 0]), tables)
    np.testing.assert_allclose(np.sum(forced, axis=1), together.model_log_probs[:, 0], atol=1e-4)


def test_a_beam_of_one_is_greedy():
    model, source, written = tiny(5), SOURCES[0], []
    while END not in written:
        log_probs = model((padded([source]), padded([[*written, END]])))[0, -1].numpy()
        allowed = [END] * bool(written) + [*range(SPACE, SIZE)] * (len(written) < 7)
        written.append(max(allowed, key=log_probs.__getitem__))
    assert listed(search(searchable([model]), SIZE, [source], 1)) == [written]


def test_the_best_hypothesis_may_end_after_the_first_to_finish():
    model = Chain({(START, A): 0.4, (START, B): 0.6, (A, END): 1, (B, C): 1, (C, D): 1, (D, END): 1})
    found = search(model, SIZE, [[A, END]], 2, [9], length_penalty=0.0, beam_margin=4)
    assert listed(found) == [[B, C, D, END], [A, END]]


def test_a_model_that_loops_stops_at_each_sentences_own_limit():
    found = search(Chain({(START, A): 1, (A, A): 1}), SIZE, [[A, END], [A] * 20 + [END]], 1)
    assert [len(listed(found, row)[0]) for row in (0, 1)] == [4, 23]


def test_what_falls_behind_is_dropped_or_else_only_an_alternative():
    """B starts 2.2 behind, and would win."""
    following = {(START, A): 0.9, (START, B): 0.1, (B, END): 1, (C, END): 1} | {(A, token): 0.1 for token in (C, END)}
    model = Chain(following | {(A, START): 0.8})

    def found(**settings):
        return listed(search(model, SIZE, [[A, END]], 3, length_penalty=0.0, **settings))

    assert found()[0] == found(beam_margin=3)[0] == [B, END]
    assert found(beam_margin=2, alternatives=False) == [[A, END]]
    assert found(beam_margin=2) == [[A, END], [B, END], [A, C, END]]


def test_alternatives_fill_the_beam_and_never_change_the_best():
    model = searchable([tiny(6, spread=1.0)])
    sources = [[*np.random.default_rng(seed).integers(SPACE, SIZE, 4), END] for seed in range(30)]
    best, every = (search(model, SIZE, sources, 4, beam_margin=1, alternatives=wanted) for wanted in (False, True))
    np.testing.assert_array_equal(best.tokens[:, 0], every.tokens[:, 0])
    np.testing.assert_allclose(best.scores[:, 0], every.scores[:, 0], atol=1e-5)
    assert min(len(listed(best, row)) for row in range(30)) < 4
    assert all(len({*map(tuple, listed(every, row))}) == 4 for row in range(30))
    assert (np.diff(every.scores) <= 0).all()


def test_an_ensemble_averages_its_members_probabilities():
    members = [tiny(1), tiny(2, cell="gru", attention="additive")]
    found = search(searchable(members), SIZE, SOURCES, 2)
    batch = padded(SOURCES), tf.constant(found.tokens[:, 0])
    mean = np.log(np.mean([np.exp(member(batch)) for member in members], axis=0))
    expected = (np.take_along_axis(mean, found.tokens[:, 0, :, None], 2)[..., 0] * (found.tokens[:, 0] > 0)).sum(axis=1)
    np.testing.assert_allclose(found.model_log_probs[:, 0], expected, atol=1e-4)
    np.testing.assert_allclose(forced_log_probs(searchable(members), *batch), expected, atol=1e-4)


def test_search_on_bare_ids_fills_the_beam_within_the_length():
    model = tiny(attention="none")
    found = beam_search(model, padded(SOURCES), 3, SearchConfig(beam_size=2))
    targets = tf.reshape(found.tokens, [6, 3])
    expected = model.score(tf.repeat(padded(SOURCES), 2, axis=0), targets) / np.count_nonzero(targets, axis=1)
    np.testing.assert_allclose(tf.reshape(found.scores, [6]), expected, atol=1e-4)
    with pytest.raises(UserError, match="max_length of 1"):
        beam_search(model, padded(SOURCES), 1)
