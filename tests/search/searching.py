"""Search on bare ids, and a model that can be written down."""

from contextlib import nullcontext

import numpy as np
import tensorflow as tf

from tests.models import padded
from tfnmt.base.ids import FIRST_ORDINARY, IMPOSSIBLE, PAD
from tfnmt.config.search import SearchConfig
from tfnmt.search.beam import BeamSearch
from tfnmt.search.candidates import CandidateTables
from tfnmt.search.constraints import Constraints
from tfnmt.search.kinds import token_kinds
from tfnmt.search.records import Task

SPACE = FIRST_ORDINARY
A, B, C, D, E = range(SPACE + 1, SPACE + 6)


def pieces(size):
    return [f"<{token}>" for token in range(SPACE)] + ["▁"] + [f"▁w{token}" for token in range(SPACE + 1, size)]


def kinds(size):
    """Without the space, so that every ordinary token is a word."""
    return token_kinds(["?"] * size)


def search(model, size, sources, beam, limits=None, tables=None, alternatives=True, **settings):
    """Hypotheses as arrays. Unless the settings say otherwise, none is dropped, and there are no guards."""
    source, config = padded(sources), SearchConfig(**{"beam_margin": 0, "omission_penalty": 0} | settings)
    limits = limits or [len(ids) + 2 for ids in sources]
    constraints = Constraints.of(tf.gather(kinds(size), source), tf.constant(limits))
    candidates = (tables or CandidateTables(kinds(size)))(source)
    sizes = tf.broadcast_to(beam, [len(sources)])
    task = Task(source, sizes, candidates, constraints, alternatives=alternatives, keep_attention=True)
    found = BeamSearch(model, task, config).run()
    return type(found)(*(tensor.numpy() for tensor in found))


def listed(found, row=0):
    return [np.trim_zeros(tokens).tolist() for tokens in found.tokens[row][found.scores[row] > IMPOSSIBLE / 2]]


class Chain:
    """A model whose next token depends only on the last. It attends to the source's tokens in turn."""

    attends = True

    def __init__(self, following, size=E + 1):
        self.table = np.full((size, size), -20, np.float32)
        for (last, token), probability in following.items():
            self.table[last, token] = np.log(probability)

    def weights_read_once(self):
        return nullcontext()

    def initialize(self, source, columns):
        def step(last, position, memory, rows):
            tokens, offsets, length = (tf.gather(tensor, rows.sentence) for tensor in memory)
            logits = tf.gather(tf.gather(self.table, last), tokens, batch_dims=1) + offsets
            attention = tf.one_hot(tf.minimum(position, length - 1)[:, 0], tf.shape(source)[1])
            return tf.nn.log_softmax(logits), position + 1, attention

        tokens = tf.concat([tf.tile(columns.shared[None], [tf.shape(source)[0], 1]), columns.own], axis=1)
        length = tf.reduce_sum(tf.cast(source != PAD, tf.int32), axis=1, keepdims=True)
        return step, tf.zeros_like(length), (tokens, columns.offsets, length), source != PAD
