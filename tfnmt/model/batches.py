"""Batches as Keras hands them to the model: checking them, and dividing them into micro-batches."""

from collections.abc import Iterator
from typing import Any

import keras
import tensorflow as tf

from tfnmt.base.errors import UserError
from tfnmt.base.ids import END, PAD

Batch = tuple[tf.Tensor, tf.Tensor]  # source and target


def read_batch(data: Any) -> Batch:
    """The source and target, given as Keras's x and y, or as a pair in x."""
    x, y, sample_weight = keras.utils.unpack_x_y_sample_weight(data)
    if sample_weight is not None:
        raise UserError("Seq2Seq takes no sample or class weights. To count a pair twice, repeat it.")
    pair = x if y is None else (x, y)
    if not isinstance(pair, tuple | list) or len(pair) != 2 or any(map(tf.nest.is_nested, pair)):
        raise UserError(
            "Seq2Seq takes two arrays, the sources and their targets. To translate sources alone, "
            "export the model with tfnmt.export_model and open it with tfnmt.load."
        )
    source, target = (side if is_distributed(side) else tf.convert_to_tensor(side) for side in pair)
    return source, target


def is_distributed(value: Any) -> bool:
    return isinstance(value, tf.distribute.DistributedValues)


def relaxed(batch: Batch, iterator: Iterator) -> tuple[tf.TypeSpec, ...]:
    """A signature that this batch shares with those of any other size and, if they are ids, any length."""
    if any(map(is_distributed, batch)):
        return tuple(tf.nest.flatten(iterator.element_spec))  # type: ignore[attr-defined]

    def spec(side: tf.Tensor) -> tf.TensorSpec:
        is_ids = side.dtype.is_integer and side.shape.rank == 2
        return tf.TensorSpec([None, None] if is_ids else [None, *side.shape[1:]], side.dtype)

    return tuple(map(spec, batch))


def count_tokens(target: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.cast(target != PAD, tf.float32))


def micro_batch(batch: Batch, number: tf.Tensor | int, count: int) -> Batch:
    """Every `count`th row, from row `number` on.

    Too few rows to go round are made up with filler, whose empty targets cost nothing.
    """
    source, target = batch
    missing = tf.maximum(0, count - tf.shape(source)[0])

    def filled(side: tf.Tensor, filler: int) -> tf.Tensor:
        paddings = [[0, missing]] + [[0, 0]] * (side.shape.rank - 1)
        return tf.pad(side, paddings, constant_values=tf.cast(filler, side.dtype))

    return filled(source, END)[number::count], filled(tf.cast(target, tf.int32), PAD)[number::count]
