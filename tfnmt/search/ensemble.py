"""Several models with one vocabulary, searched as one."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import tensorflow as tf

from tfnmt.search.interface import Searchable, Step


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

    def begin(self, source: tf.Tensor, choices: tuple[tf.Tensor, tf.Tensor] | None = None) -> tuple[Step, tuple, tuple]:
        steps, states, memories = zip(*(member.begin(source, choices) for member in self.members), strict=True)

        def step(tokens: tf.Tensor, state: tuple, memory: tuple) -> tuple[tf.Tensor, tuple, tf.Tensor]:
            taken = [take(tokens, *own) for take, *own in zip(steps, state, memory, strict=True)]
            log_probs, states, attention = zip(*taken, strict=True)
            mean = tf.reduce_logsumexp(tf.stack(log_probs), axis=0) - math.log(len(steps))
            return mean, states, tf.add_n(attention) / len(steps)

        return step, states, memories
