"""The constraints, against the rules written out in plain Python."""

import itertools
import random

import numpy as np
import pytest
import tensorflow as tf

from tests.models import padded
from tfnmt.base.ids import CLOSING_TAGS, END, FIRST_VALUE, OPENING_TAGS
from tfnmt.search.constraints import Constraints
from tfnmt.search.kinds import BLANK, KINDS, NEVER, WORD

(B, I, U, _), (END_B, END_I, END_U, _) = OPENING_TAGS, CLOSING_TAGS  # noqa: E741
X, Y = FIRST_VALUE, FIRST_VALUE + 1
TAGS = OPENING_TAGS + CLOSING_TAGS


def spans(kinds):
    return [kind for kind in kinds if END < kind < BLANK]


def structure(kinds):
    """For balanced tags: the pairs around the nth span of each id, and the pairs that wrap words."""
    around, wrapping, stack = {}, set(), []
    for place, kind in enumerate(kinds):
        if kind in CLOSING_TAGS and (not stack or stack.pop()[0] != kind - 1):
            return None
        name = kind, kinds[:place].count(kind)
        if kind == WORD:
            wrapping.update(stack)
        elif END < kind < BLANK:
            around[name] = tuple(stack)
        if kind in OPENING_TAGS:
            stack.append(name)
    return None if stack else (around, wrapping)


def keeps_the_rules(source, target):
    if sorted(spans(source)) != sorted(spans(target)) or (WORD not in target and (WORD in source or not spans(source))):
        return False
    tags, written_tags = ([kind for kind in kinds if kind in TAGS] for kinds in (source, target))
    wanted, written = structure(source), structure(target)
    if (not wanted or len(set(tags)) < len(tags)) and tags != written_tags:
        return False
    return not wanted or bool(written and written[0] == wanted[0] and written[1] >= wanted[1])


def random_source(draw):
    def nested(depth):
        kinds = []
        for _ in range(draw.randrange(4)):
            if depth and draw.random() < 0.45:
                tag = unused.pop() if unused and draw.random() < 0.9 else draw.choice(OPENING_TAGS)
                kinds += [tag, *nested(depth - 1), tag + 1]
            else:
                kinds.append(draw.choice([X, X, Y, WORD, WORD, BLANK, NEVER]))
        return kinds

    unused = list(OPENING_TAGS)
    kinds = nested(3)
    if draw.random() < 0.3:
        kinds.insert(draw.randint(0, len(kinds)), draw.choice(TAGS))
    if draw.random() < 0.1:
        draw.shuffle(kinds)
    return [*kinds, END]


def test_any_walk_ends_in_time_and_keeps_the_rules():
    draw, walks = random.Random(0), 6
    sources = [random_source(draw) for _ in range(400)]
    constraints = Constraints.of(padded(sources), tf.constant([draw.randint(1, len(kinds) + 3) for kinds in sources]))
    pending, written = tf.tile(constraints.pending(), [1, walks, 1]), []
    noise, ended = np.random.default_rng(0), np.zeros((len(sources), walks), bool)
    while not ended.all():
        ready = constraints.ready(pending)
        allowed = constraints.allowed(pending, ready, len(written)).numpy() > 0
        assert (ended | allowed.any(axis=2)).all(), "a dead end"
        assert (ended | (len(written) < constraints.limit[:, 0])).numpy().all()
        kinds = np.where(ended, NEVER, np.argmax(allowed * noise.uniform(1, 2, allowed.shape), axis=2))
        pending, ended = constraints.after(pending, ready, kinds), ended | (kinds == END)
        written.append(kinds)
    for source, targets in zip(sources, np.stack(written, axis=2).tolist(), strict=True):
        for target in targets:
            assert keeps_the_rules(source, target), (source, target)


@pytest.mark.parametrize(
    "source",
    [
        [X, B, WORD, END_B, I, Y, END_I],
        [X, B, X, END_B, I, END_I],
        [B, I, WORD, END_I, U, END_U, END_B],
        [B, END_B, X, B, END_B],
        [END_B, X, I, Y],
    ],
)
def test_every_order_that_keeps_the_rules_is_allowed(source):
    orders = sorted(set(itertools.permutations(source)))
    constraints = Constraints.of(tf.constant([[*source, END]]), tf.constant([20]))
    pending, possible = tf.tile(constraints.pending(), [1, len(orders), 1]), np.ones(len(orders), bool)
    for written, kinds in enumerate(np.array([[*order, END] for order in orders]).T):
        ready = constraints.ready(pending)
        possible &= constraints.allowed(pending, ready, written).numpy()[0][np.eye(KINDS, dtype=bool)[kinds]] > 0
        pending = constraints.after(pending, ready, kinds[None])
    assert list(itertools.compress(orders, possible)) == [order for order in orders if keeps_the_rules(source, order)]
