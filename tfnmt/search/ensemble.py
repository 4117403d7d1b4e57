"""Several models with one vocabulary, searched as one."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import tensorflow as tf

from tfnmt.model.searching import Columns, LiveRows, SearchableModel
from tfnmt.model.seq2seq import Seq2Seq
from tfnmt.search.interface import Searchable, Step


def searchable(models: Sequence[Seq2Seq]) -> Searchable:
    """One model, or the ensemble of several, as search takes it."""
    members = [SearchableModel(model) for model in models]
    return members[0] if len(members) == 1 else Ensemble(members)


class Ensemble:
    """P(y) = mean_m P_m(y). Attention is averaged too."""

    def __init__(self, members: Sequence[Searchable]) -> None:
        self.members = members
        self.attends = all(member.attends for member in members)

    @contextmanager
    def weights_read_once(self) -> Iterator[None]:
        with ExitStack() as stack:
            for member in self.members:
                stack.enter_context(member.weights_read_once())
            yield

    def initialize(self, source: tf.Tensor, columns: Columns | None = None) -> tuple[Step, tuple, tuple, tf.Tensor]:
        initialized = [member.initialize(source, columns) for member in self.members]
        steps, states, memories, masks = zip(*initialized, strict=True)

        def step(tokens: tf.Tensor, states: tuple, memories: tuple, rows: LiveRows) -> tuple:
            members = zip(steps, states, memories, strict=True)
            stepped = [member_step(tokens, state, memory, rows) for member_step, state, memory in members]
            log_probs, states, attention = zip(*stepped, strict=True)
            mean = tf.reduce_logsumexp(tf.stack(log_probs), axis=0) - math.log(len(steps))
            return mean, states, tf.add_n(attention) / len(steps)

        return step, states, memories, masks[0]
