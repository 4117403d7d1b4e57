"""Every reliance on what Keras does not promise. Each has a test that fails if Keras changes it."""

import io
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import h5py
import keras
import tensorflow as tf


class PrebuiltModel(keras.Model):
    """A model whose weights exist before it meets any data."""

    def _maybe_symbolic_build(self, *args: Any, **kwargs: Any) -> None:
        """Under a strategy, Keras would average the replicas' first batches, which fails if their sizes differ."""


def take_gradients_as_summed(optimizer: keras.optimizers.Optimizer) -> None:
    """Keep an optimiser from summing its gradients over the replicas, which Keras has no switch for."""
    innermost: Any = getattr(optimizer, "inner_optimizer", optimizer)
    innermost._all_reduce_sum_gradients = list


def end_epoch() -> NoReturn:
    """In a callback's `on_train_batch_begin`: end the epoch before this batch, as when the data runs out."""
    raise StopIteration


def endless(dataset: tf.data.Dataset) -> tf.data.Dataset:
    """An infinite dataset, for epochs that `end_epoch` ends.

    Without a stated length, Keras would hold every epoch to the length of the first.
    """
    return dataset.apply(tf.data.experimental.assert_cardinality(2**62))


@contextmanager
def seeded_initializers(seed: int) -> Iterator[None]:
    """Layers made in here start from weights that depend on `seed` alone.

    Initialisers draw their seeds from Python's generator. Unlike `keras.utils.set_random_seed`, this leaves
    the caller's generators as they were.
    """
    state = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(state)


def edit_weights_file(store: Any, edit: Callable[[h5py.File], None], only_with: str) -> None:
    """In a model's `load_own_variables(store)`: if the file has the key `only_with`, make Keras load the
    sublayers from an edited copy of it in memory."""
    original = store.h5_file
    if only_with not in original:
        return
    copy = h5py.File(io.BytesIO(), "w")
    for name in original:
        original.copy(name, copy)
    edit(copy)
    store.h5_file = copy
    store.get("")  # it points into the file
    original.close()
