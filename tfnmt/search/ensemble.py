"""Several models with one vocabulary, searched as one."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import tensorflow as tf

from tfnmt.search.interface import Searchable


class Ensemble:
    """Averages its members' probabilities, and their attention."""

    def __init__(self, members: Sequence[Searchable]) -> None:
        self.members = members

    @contextmanager
    def weights_read_once(self) -> Iterator[None]:
        with ExitStack() as stack:
            for member in self.members:
                stack.enter_context(member.weights_read_once())
            yield

    def start(self, source: tf.Tensor) -> tuple[tuple, tuple]:
        memories, states = zip(*(member.start(source) for member in self.members), strict=True)
        return memories, states

    def step(self, tokens: tf.Tensor, state: tuple, memory: tuple) -> tuple[tf.Tensor, tuple, tf.Tensor]:
        steps = [member.step(tokens, *own) for member, *own in zip(self.members, state, memory, strict=True)]
        log_probs, states, attention = zip(*steps, strict=True)
        mean = tf.reduce_logsumexp(tf.stack(log_probs), axis=0) - math.log(len(steps))
        return mean, states, tf.add_n(attention) / len(steps)
