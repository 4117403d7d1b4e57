"""Beam search on bare ids, for a model with an encoder or a vocabulary of your own."""

from dataclasses import replace

import tensorflow as tf

from tfnmt.base.errors import UserError
from tfnmt.base.ids import END, FIRST_ORDINARY
from tfnmt.config.search import SearchConfig
from tfnmt.model.searching import SearchableModel
from tfnmt.model.seq2seq import Seq2Seq
from tfnmt.search.beam import BeamSearch
from tfnmt.search.candidates import CandidateTables
from tfnmt.search.constraints import Constraints
from tfnmt.search.kinds import token_kinds
from tfnmt.search.records import Hypotheses, Task


def beam_search(model: Seq2Seq, source: tf.Tensor, max_length: int, config: SearchConfig | None = None) -> Hypotheses:
    """The likeliest targets of each source, best first, with their scores and attention.

    Args:
        source: A batch of whatever the model's encoder reads.
        max_length: The most tokens, END included. Words are the ids from FIRST_ORDINARY up.
        config: Gives the beam's size and margin, and the length and coverage penalties. The guards against repeats
            and omissions are for text, and do not apply.
    """
    size, config = model.config.vocabulary_size, replace(config or SearchConfig(), omission_penalty=0.0)
    if size <= FIRST_ORDINARY or max_length < 2:
        raise UserError(
            f"Search writes at least one word, an id from {FIRST_ORDINARY} up, and then END. "
            f"Got a vocabulary of {size} and a max_length of {max_length}."
        )
    source = tf.convert_to_tensor(source)
    batch = tf.shape(source)[0]
    no_text = tf.fill([batch, 1], END)
    task = Task(
        source,
        beam_sizes=tf.fill([batch], config.beam_size),
        candidates=CandidateTables(token_kinds(["word"] * size))(no_text),
        constraints=Constraints.of(no_text, tf.fill([batch], max_length)),
        alternatives=True,
        keep_attention=True,
    )
    with model.weights_read_once():
        return BeamSearch(SearchableModel(model), task, config).run()
