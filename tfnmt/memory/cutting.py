"""Cutting raw rows into sentences."""

import tensorflow as tf

from tfnmt.text.patterns import STAND_INS
from tfnmt.text.pieces import Pieces, cut, join
from tfnmt.text.sentences import split_rows
from tfnmt.text.spans import mask


def cut_sentences(rows: tf.Tensor) -> Pieces:
    masked = mask(rows)
    pieces = split_rows(masked.text, " ", 400)
    parts = cut(pieces.text, f"[{STAND_INS}]")
    text = tf.tensor_scatter_nd_update(parts.text, tf.where(parts.matched), masked.spans)
    return pieces._replace(text=join(text, parts.owner, tf.size(pieces.text)))
