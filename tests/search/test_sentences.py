"""Search as its callers see it: restricted tokens, guides, guards, and the figures of the result."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf

from tests.search.searching import SPACE, A, B, C, Chain, D, E, pieces
from tfnmt.base.ids import END, FIRST_VALUE, SPANS_END, START
from tfnmt.config.search import SearchConfig
from tfnmt.search.guides import Guides
from tfnmt.search.sentences import SentenceSearch
from tfnmt.text.shortlist import Shortlist

SIZE = E + 1
ONLY_A = Shortlist(np.array([A]), np.zeros((SIZE, 1), int))


def translate(model, sources, guides=None, shortlist=None, restricted=(), licensed=None, beam=2, names=(), **settings):
    """`guides` has tokens and weights for each source. `licensed` maps a source token to a restricted one."""
    vocabulary = SimpleNamespace(
        pieces=pieces(SIZE)[: SIZE - len(names)] + list(names),
        length_ratio=1,
        shortlist=shortlist,
        restricted=np.isin(range(SIZE), restricted),
        licensed=np.array([[(licensed or {}).get(token, 0)] for token in range(SIZE)]),
    )
    if guides:
        tokens, weights = zip(*guides, strict=True)
        guides = Guides(tf.ragged.constant(tokens, tf.int32), tf.ragged.constant(weights, tf.float32))
    search = SentenceSearch(vocabulary, SearchConfig(**settings))
    return search.search(model, tf.ragged.constant(sources), tf.fill([len(sources)], beam), guides=guides)


def one_word(**probabilities):
    words = {globals()[name]: probability for name, probability in probabilities.items()}
    return Chain({(START, word): p for word, p in words.items()} | {(word, END): 1 for word in words})


@pytest.mark.parametrize("shortlist", [None, ONLY_A, Shortlist(np.array([A, B]), np.full((SIZE, 1), B))])
def test_a_restricted_token_needs_the_sources_leave_whatever_the_guides_say(shortlist):
    sources, guides = [[C, END], [B, END], [D, END]], [([B, END], [9, 9])] * 3
    found = translate(one_word(A=0.1, B=0.9), sources, guides, shortlist, restricted=[B], licensed={D: B})
    assert found.target.to_list() == [[A, END], [B, END], [B, END]]
    np.testing.assert_allclose(found.model_log_prob, np.log([0.1, 0.9, 0.9]), atol=1e-4)


def test_hints_are_never_written_and_spaces_alone_are_not_enough():
    hint = SPANS_END
    model = Chain({(START, hint): 0.5, (START, END): 0.3, (START, SPACE): 0.2, (SPACE, END): 1, (SPACE, A): 1e-3})
    model.table[[A, FIRST_VALUE], END], model.table[START, FIRST_VALUE] = 0, -3
    found = translate(model, [[hint, B, END], [END], [hint, FIRST_VALUE, END]])
    assert found.target.to_list() == [[SPACE, A, END], [SPACE, A, END], [FIRST_VALUE, END]]


def test_a_guides_words_join_the_shortlist_unless_they_weigh_nothing():
    guides = [([], []), ([B, END], [0.01, 0]), ([B, END], [0, 1])]
    found = translate(one_word(A=0.1, B=0.9), [[C, END]] * 3, guides, ONLY_A)
    assert found.target.to_list() == [[A, END], [B, END], [A, END]]


def test_guided_probabilities_follow_the_formula():
    model, draw = Chain({}), np.random.default_rng(0)
    model.table = draw.normal(0, 1, model.table.shape).astype(np.float32)
    tokens = [B, C, D, E, A, SPACE, END, C, D, B, END]
    weights = draw.uniform(1, 3, len(tokens)) * np.where(np.arange(len(tokens)) < 7, 1, 0.2)
    found = translate(model, [[A, END], [A, END]], [(tokens, weights), ([], [])], repeat_penalty=0)
    target, unguided = found.target.to_list()
    assert [unguided] == translate(model, [[A, END]], repeat_penalty=0).target.to_list() != [target]
    assert len(target) > 4

    guided, plain, spent = 0, 0, set()
    for written, token in enumerate(target):
        logits, gains = model.table[[START, *target][written]], np.zeros(SIZE)
        for place, (offered, weight) in enumerate(zip(tokens, weights, strict=True)):
            stretches = range(min(place, written) + 1)
            copied = max(r for r in stretches if tokens[place - r : place] == target[written - r : written])
            gains[offered] = max(gains[offered], (place not in spent) * weight * np.clip(1.5 * copied, 0.3, 4))
            spent |= {place} if offered == token and copied else set()
        guided += tf.nn.log_softmax(logits + gains)[token].numpy()
        plain += tf.nn.log_softmax(logits)[token].numpy()
    np.testing.assert_allclose([found.log_prob[0], found.model_log_prob[0]], [guided, plain], atol=1e-3)


def test_a_guide_does_not_loop():
    model = Chain({(START, A): 1, (A, B): 0.4, (A, END): 0.6, (B, A): 1})
    found = translate(model, [[C, END]], [([A, B, A, END], [1, 1, 1, 0])], beam=1, repeat_penalty=0)
    assert found.target.to_list() == [[A, B, A, END]]


def test_length_and_coverage_are_the_best_hypothesiss():
    found = translate(one_word(A=1), [[B, END], [B, C, D, END]])
    assert found.length.numpy().tolist() == [2, 2]
    np.testing.assert_allclose(found.coverage, [1, 0.5])


NAMES = ["▁Fehler", "fehler", "▁die", "l", "▁Netz"]  # of A to E


@pytest.mark.parametrize("beam", [1, 3])
def test_a_word_is_not_repeated_inside_itself_unless_the_source_repeats(beam):
    model = Chain({(START, A): 1, (A, B): 0.9, (A, END): 0.1, (B, END): 1})
    sources, settings = [[E, C, END], [E, E, END]], {"names": NAMES, "beam": beam}
    assert translate(model, sources, **settings).target.to_list() == [[A, END], [A, B, END]]
    assert translate(model, sources, repeat_penalty=0, **settings).target.to_list() == [[A, B, END]] * 2


def test_a_loop_stops_when_the_source_is_spent():
    def written(word):
        model = Chain({(START, word): 1, (word, word): 0.9, (word, END): 0.1})
        return translate(model, [[A, E, END]], names=NAMES, beam=1).target.to_list()[0]

    assert written(A) == [A, END]
    assert written(C) == [C, C, END]  # a short word may be doubled, as in "die die"
    assert written(D) == [D, D, D, END]  # a letter may come three times, as in "Schifffahrt"


def test_two_source_words_may_have_one_translation():
    model = Chain({(START, A): 1, (A, C): 1, (C, B): 0.6, (C, END): 0.4, (B, END): 1})
    found = translate(model, [[E, C, D, END], [E, END]], names=NAMES, beam=1)
    assert found.target.to_list() == [[A, C, B, END], [A, C, END]]


@pytest.mark.parametrize(
    ("cut", "kept"),
    [
        (["可调用", "的", "的可调用对象"], 2),
        (["修复了", "在", "修", "复"], 3),
        (["将被", "被移除"], 1),
        (["空间", "参考", "时间", "参数"], 4),
    ],
)
def test_chinese_is_not_repeated_however_it_is_cut(cut, kept):
    tokens = [A, B, C, D][: len(cut)]
    following = dict.fromkeys(pairwise([START, *tokens]), 0.9)
    model = Chain(following | {(token, END): 0.1 for token in tokens})
    found = translate(model, [[E, END]], names=[*cut, "甲", "乙", "丙"][:5], beam=1)
    assert found.target.to_list() == [[*tokens[:kept], END]]


def test_a_hypothesis_that_leaves_source_unattended_loses():
    model = Chain({(START, A): 1, (A, END): 0.7, (A, B): 0.3, (B, END): 1})
    sources = [[C, END], [C, D, END]]
    assert translate(model, sources).target.to_list() == [[A, END], [A, B, END]]
    assert translate(model, sources, omission_penalty=0).target.to_list() == [[A, END]] * 2
