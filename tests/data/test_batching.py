import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tfnmt.data.batching import Batches, EncodedPairs, Mixture

LENGTHS = st.lists(st.tuples(st.integers(1, 30), st.integers(1, 30)), min_size=1, max_size=80)


def numbered(lengths):
    return [([number] * source, [number] * target) for number, (source, target) in enumerate(lengths, 1)]


@given(LENGTHS, st.integers(1, 200))
def test_each_pass_has_every_pair_once_in_batches_that_fit(lengths, budget):
    batches = Batches(EncodedPairs.of(numbered(lengths)), budget)
    for first in (0, len(batches)):
        seen = []
        for source, target in map(batches.__getitem__, range(first, first + len(batches))):
            assert target.size <= budget or len(target) == 1
            seen += [tuple(np.trim_zeros(side).tolist() for side in row) for row in zip(source, target, strict=True)]
        assert sorted(seen) == numbered(lengths)


def test_a_batch_depends_on_the_seed_and_step_alone():
    pairs = EncodedPairs.of(numbered([(5, 5)] * 200))

    def rows(seed, steps):
        batches = Batches(pairs, 50, seed)
        return [batches[step][0][:, 0].tolist() for step in steps]

    assert rows(1, range(50))[37:] == rows(1, range(37, 50)) != rows(2, range(37, 50))
    assert sorted(rows(1, range(20))) != sorted(rows(1, range(20, 40)))


@given(st.floats(0, 0.99), st.none() | st.integers(0, 100))
def test_a_mixture_keeps_its_share_and_each_streams_order(share, until):
    mixture = Mixture(range(1000), range(1000, 2000), share, lambda: until)
    taken = [mixture[step] for step in range(100)]
    first, second = [x for x in taken if x < 1000], [x - 1000 for x in taken if x >= 1000]
    assert first == list(range(len(first))) and second == list(range(len(second)))
    mixed_steps = 100 if until is None else until
    assert abs(len(second) - share * mixed_steps) <= 1 and all(x < 1000 for x in taken[mixed_steps:])
