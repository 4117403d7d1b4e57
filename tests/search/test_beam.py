import itertools

import numpy as np
import pytest
import tensorflow as tf

from tests.models import PAIRWISE, name_of, padded, random_model, random_sentences
from tfnmt.base.ids import END, FIRST_VALUE, IMPOSSIBLE, OPENING_TAG, RESERVED, START
from tfnmt.config.search import SearchConfig
from tfnmt.search.beam import beam_search
from tfnmt.search.choices import Choices
from tfnmt.search.constraints import Constraints
from tfnmt.search.ensemble import Ensemble
from tfnmt.search.forced import forced_log_probs

SOURCES = random_sentences([6, 1, 4])
A, B = RESERVED, RESERVED + 1


def search(model, sources, beam, limits=None, spans=(), ordered=(), allowed=None, **settings):
    limits = limits or [len(source) + 2 for source in sources]
    spans, ordered = (
        tf.constant([row] * len(sources), dtype) for row, dtype in ((spans, tf.int32), (ordered, tf.bool))
    )
    constraints = Constraints.of(tf.constant(limits), spans, ordered)
    sizes = tf.broadcast_to(beam, [len(sources)])
    size = (
        len(model.table) if isinstance(model, Chain) else getattr(model, "members", [model])[0].config.vocabulary_size
    )
    choices = Choices.of(tf.fill([len(sources), size], True) if allowed is None else tf.constant(allowed), RESERVED)
    found = beam_search(
        model, padded(sources), choices, constraints, sizes, SearchConfig(**settings), keep_attention=True
    )
    return type(found)(*(tensor.numpy() for tensor in found))


def listed(found, row=0):
    return [np.trim_zeros(tokens).tolist() for tokens in found.tokens[row][found.scores[row] > IMPOSSIBLE / 2]]


@pytest.mark.parametrize("options", PAIRWISE, ids=name_of)
def test_search_scores_and_attention_equal_forced_ones(options):
    model = random_model(**options)
    found = search(model, SOURCES, 3)
    sources, targets = tf.repeat(padded(SOURCES), 3, axis=0), tf.constant(found.tokens.reshape(9, -1))
    np.testing.assert_allclose(found.log_probs.ravel(), model.score(sources, targets), atol=1e-4)
    forced = model.force(sources, targets).attention.numpy().swapaxes(0, 1) * (targets.numpy() > 0)[..., None]
    np.testing.assert_allclose(found.attention.reshape(forced.shape), forced, atol=1e-4)


def test_a_sentence_does_not_depend_on_its_batch_or_the_others_beam_sizes():
    model, beams = random_model(3), [2, 5, 1]
    together = search(model, SOURCES, beams, coverage_penalty=0.3)
    for row, (source, beam) in enumerate(zip(SOURCES, beams, strict=True)):
        alone = search(model, [source], beam, coverage_penalty=0.3)
        assert listed(together, row) == listed(alone)
        np.testing.assert_allclose(together.scores[row, :beam], alone.scores[0], atol=1e-5)


@pytest.mark.parametrize(("length_penalty", "coverage_penalty"), [(0.0, 0.0), (1.0, 0.0), (0.6, 0.5)])
def test_a_wide_beam_equals_exhaustive_search(length_penalty, coverage_penalty):
    model, source = random_model(vocabulary_size=RESERVED + 2), [A, B, B, END]
    everything = [[*words, END] for size in (1, 2, 3, 4) for words in itertools.product((A, B), repeat=size)]
    batch = padded([source] * len(everything)), padded(everything)
    attended = np.sum(model.force(*batch).attention.numpy().swapaxes(0, 1) * (batch[1].numpy() > 0)[..., None], axis=1)
    scores = model.score(*batch).numpy() / np.array([len(target) for target in everything]) ** length_penalty
    scores += coverage_penalty * np.log(np.minimum(attended, 1)).sum(axis=1)
    found = search(model, [source], 40, [5], length_penalty=length_penalty, coverage_penalty=coverage_penalty)
    assert listed(found) == [everything[number] for number in np.argsort(-scores)]  # fewer than the 40 asked for
    np.testing.assert_allclose(found.scores[0, :30], -np.sort(-scores), atol=1e-4)


def test_a_sentence_keeps_to_its_own_shortlist_in_any_batch():
    model = random_model(4, vocabulary_size=400)
    allowed = np.random.default_rng(0).random((3, 400)) < [[0.05], [0.9], [0.3]]
    together = search(model, SOURCES, 4, allowed=allowed)
    for row, source in enumerate(SOURCES):
        assert all(allowed[row, tokens[:-1]].all() for tokens in listed(together, row))
        alone = search(model, [source], 4, allowed=allowed[row : row + 1])
        assert listed(together, row) == listed(alone)
        np.testing.assert_allclose(together.scores[row], alone.scores[0], atol=1e-5)


def test_a_beam_of_one_is_greedy():
    model, source, written = random_model(5), SOURCES[0], []
    while END not in written:
        log_probs = model((padded([source]), padded([[*written, END]])))[0, -1].numpy()
        allowed = [END] * bool(written) + [*range(RESERVED, len(log_probs))] * (len(written) < 7)
        written.append(max(allowed, key=log_probs.__getitem__))
    assert listed(search(model, [source], 1)) == [written]


class Chain:
    """A model whose next token depends only on the last."""

    def __init__(self, following):
        self.table = np.full((RESERVED + 4, RESERVED + 4), -20, np.float32)
        for (last, token), probability in following.items():
            self.table[last, token] = np.log(probability)

    def begin(self, source, choices):
        def step(tokens, state, offsets):
            rows = tf.gather(tf.gather(self.table, tokens), choices.tokens, axis=1)
            log_probs = tf.reshape(rows, [len(offsets), -1, len(choices.tokens)]) + offsets
            return log_probs, state, tf.zeros([len(tokens), source.shape[1]])

        return step, tf.zeros([len(source), 1]), choices.offsets


def test_the_best_hypothesis_may_end_after_the_first_to_finish():
    model = Chain({(START, A): 0.4, (START, B): 0.6, (A, END): 1, (B, B + 1): 1, (B + 1, B + 2): 1, (B + 2, END): 1})
    assert listed(search(model, [[A, END]], 2, [9], length_penalty=0.0)) == [[B, B + 1, B + 2, END], [A, END]]


def test_a_model_that_loops_stops_at_each_sentences_own_limit():
    found = search(Chain({(START, A): 1, (A, A): 1}), [[A, END], [A] * 20 + [END]], 1)
    assert [len(listed(found, row)[0]) for row in (0, 1)] == [4, 23]


def test_constrained_search_finds_exactly_the_hypotheses_that_keep_the_rules():
    tag, first, second = OPENING_TAG, FIRST_VALUE, FIRST_VALUE + 1
    model = random_model(vocabulary_size=RESERVED + 1)
    found = search(model, [[A, END]], 30, [5], spans=[first, tag, second], ordered=[False, True, True])
    orders = [*itertools.permutations([first, tag, second]), *itertools.permutations([first, tag, second, A])]
    assert sorted(listed(found)) == sorted([*order, END] for order in orders if order.index(tag) < order.index(second))


def test_an_ensemble_averages_its_members_probabilities():
    members = [random_model(1), random_model(2, cell="gru", attention="additive")]
    found = search(Ensemble(members), SOURCES, 2)
    batch = padded(SOURCES), tf.constant(found.tokens[:, 0])
    mean = np.log(np.mean([np.exp(member(batch)) for member in members], axis=0))
    expected = (np.take_along_axis(mean, found.tokens[:, 0, :, None], 2)[..., 0] * (found.tokens[:, 0] > 0)).sum(axis=1)
    np.testing.assert_allclose(found.log_probs[:, 0], expected, atol=1e-4)
    np.testing.assert_allclose(forced_log_probs(Ensemble(members), *batch), expected, atol=1e-4)
