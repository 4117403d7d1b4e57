"""Each of these fails if Keras changes something private that we lean on."""

import random

import h5py
import keras
import numpy as np
import tensorflow as tf

from tfnmt.model import keras_internals


def line(kind=keras.Sequential):
    model = kind([keras.Input([1]), keras.layers.Dense(1)])
    model.compile("sgd", "mse", run_eagerly=True)
    return model


def test_fit_builds_through_the_method_that_we_override():
    calls = []

    class Watched(keras.Sequential):
        def _maybe_symbolic_build(self, *args, **kwargs):
            calls.append(self)

    line(Watched).fit(np.ones((1, 1)), np.ones((1, 1)), verbose=0)
    assert calls and "_maybe_symbolic_build" in vars(keras_internals.PrebuiltModel)


def test_an_optimiser_sums_over_replicas_only_in_the_method_that_we_replace(monkeypatch):
    replicas = type(tf.distribute.get_replica_context())
    monkeypatch.setattr(replicas, "all_reduce", lambda _, __, values: [2 * value for value in values])
    moves = []
    for summed in (False, True):
        weight = keras.Variable(0.0)
        optimizer = keras.optimizers.LossScaleOptimizer(keras.optimizers.SGD(1.0), initial_scale=1.0)
        if summed:
            keras_internals.take_gradients_as_summed(optimizer)
        optimizer.apply([tf.constant(1.0)], [weight])
        moves.append(float(weight))
    assert moves == [-2.0, -1.0]


def test_a_callback_ends_epochs_of_any_length_and_each_starts_a_new_iterator():
    lengths, seen, starts = [1, 3, 2], [], []

    class Ending(keras.callbacks.Callback):
        def on_epoch_begin(self, epoch, logs=None):
            seen.append(0)

        def on_train_batch_begin(self, batch, logs=None):
            if batch == lengths[len(seen) - 1]:
                keras_internals.end_epoch()

        def on_train_batch_end(self, batch, logs=None):
            seen[-1] += 1

    def generate():
        starts.append(sum(seen))
        while True:
            yield [[1.0]], [[1.0]]

    dataset = tf.data.Dataset.from_generator(generate, output_signature=(tf.TensorSpec([1, 1]),) * 2)
    model = line()
    model.fit(keras_internals.endless(dataset), epochs=3, callbacks=[Ending()], shuffle=False, verbose=0)
    assert seen == lengths and int(model.optimizer.iterations) == 6
    assert starts == [0, 1, 4]


def test_initial_weights_follow_the_seed_and_the_hosts_generator_is_untouched():
    def kernel(seed):
        with keras_internals.seeded_initializers(seed):
            return line().get_weights()[0]

    state = random.getstate()
    assert kernel(1) == kernel(1) != kernel(2)
    assert random.getstate() == state


def test_sublayers_load_from_the_edited_copy_of_a_file(tmp_path):
    class Editing(keras.Sequential):
        def load_own_variables(self, store):
            keras_internals.edit_weights_file(store, lambda file: file.move("former", "layers"), only_with="former")

    saved, loaded, path = line(), line(Editing), tmp_path / "line.weights.h5"
    saved.optimizer.build(saved.weights)
    loaded.optimizer.build(loaded.weights)
    saved.save_weights(path)
    with h5py.File(path, "a") as file:
        file.move("layers", "former")
    before = path.read_bytes()
    loaded.load_weights(path)
    assert loaded.get_weights() == saved.get_weights() and path.read_bytes() == before
