"""Seq2Seq honours each of Keras's options, or refuses it."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.models import padded, random_model, random_sentences
from tfnmt.base.errors import UserError

SOURCE = np.array(padded(random_sentences([7, 1, 3, 2, 5, 4], 1)), "int64")  # NumPy's own default type
TARGET = np.array(padded(random_sentences([3, 8, 1, 2, 6, 4], 2)), "int64")


@pytest.fixture(scope="module")
def model():
    model = random_model(cell="rnn", bidirectional=False, dropout=0.3)
    model.compile(keras.optimizers.SGD(0.01), steps_per_execution=4)
    return model


def test_every_batch_trains_whatever_the_steps_per_execution_and_the_lengths(model):
    before = int(model.optimizer.iterations)
    model.fit(SOURCE, TARGET, batch_size=1, epochs=2, verbose=0)
    assert int(model.optimizer.iterations) == before + 12
    longer = tf.data.Dataset.from_tensors((np.pad(SOURCE, [(0, 0), (0, 2)]), TARGET)).repeat()
    model.fit(longer, steps_per_epoch=8, shuffle=False, verbose=0)
    assert int(model.optimizer.iterations) == before + 20


def test_validation_data_evaluate_and_test_on_batch_report_the_mean_over_tokens(model):
    history = model.fit(SOURCE, TARGET, batch_size=4, validation_data=(SOURCE, TARGET), verbose=0).history
    tokens = np.count_nonzero(TARGET)
    loss = model.summed_losses(SOURCE, TARGET.astype("int32")).total / tokens
    perplexity = np.exp(-np.sum(model.score(SOURCE, TARGET)) / tokens)
    for reported in (
        [*history["val_loss"], *history["val_perplexity"]],
        model.evaluate(SOURCE, TARGET, batch_size=5, verbose=0),
        model.test_on_batch(SOURCE, TARGET),
    ):
        np.testing.assert_allclose(reported, [loss, perplexity], rtol=1e-4)


def test_predict_gives_what_a_call_does(model):
    expected = model((SOURCE, TARGET))
    np.testing.assert_allclose(model.predict((SOURCE, TARGET), batch_size=3, verbose=0), expected, atol=1e-5)
    pairs = tf.data.Dataset.from_tensor_slices((SOURCE, TARGET)).batch(3)
    np.testing.assert_allclose(model.predict(pairs, verbose=0), expected, atol=1e-5)


def test_a_call_has_fresh_dropout_in_training_only(model):
    first, second, plain, again = (model((SOURCE, TARGET), training=flag) for flag in (True, True, False, None))
    assert not np.allclose(first, second) and not np.allclose(first, plain)
    np.testing.assert_array_equal(plain, again)


@pytest.mark.parametrize("name", ["loss", "metrics", "weighted_metrics", "loss_weights"])
def test_other_losses_and_metrics_are_refused(model, name):
    with pytest.raises(UserError, match=f"takes no {name}="):
        model.compile("adam", **{name: ["mse"]})


def test_a_file_that_names_a_loss_which_was_ignored_still_compiles():
    model = random_model()
    model.compile_from_config({"optimizer": "sgd", "loss": "mse", "metrics": ["accuracy"], "lanes": 2})
    assert model.get_compile_config()["parallel_micro_batches"] == 2


def test_sample_weights_and_sources_alone_are_refused(model):
    with pytest.raises(UserError, match="no sample or class weights"):
        model.fit(SOURCE, TARGET, sample_weight=np.ones(6), verbose=0)
    with pytest.raises(UserError, match="no sample or class weights"):
        model.test_on_batch(SOURCE, TARGET, sample_weight=np.ones(6))
    with pytest.raises(UserError, match="To translate sources alone"):
        model.predict(SOURCE, verbose=0)
    with pytest.raises(UserError, match="To translate sources alone"):
        model(SOURCE[:2])
