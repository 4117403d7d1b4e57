import keras
import numpy as np
import pytest
import tensorflow as tf

import tfnmt
from tests.model import reference
from tests.models import PAIRWISE, SIZES, name_of, padded, random_model, random_sentences
from tfnmt.base.errors import UserError
from tfnmt.base.ids import END
from tfnmt.config.model import ModelConfig
from tfnmt.model.dropout import Dropout
from tfnmt.model.sampled_softmax import sample_candidates

SOURCES, TARGETS = random_sentences([7, 1, 3], 1), random_sentences([3, 8, 1], 2)
BATCH = padded(SOURCES), padded(TARGETS)
every_pair = pytest.mark.parametrize("options", PAIRWISE, ids=name_of)


@every_pair
def test_a_padded_batch_equals_the_formulas_on_each_sentence_alone(options):
    model = random_model(**options)
    log_probs, attention = model(BATCH).numpy(), model.teacher_force(*BATCH).attention.numpy()
    expected = [reference.forward(model, *pair) for pair in zip(SOURCES, TARGETS, strict=True)]
    for row, (wanted, weights, _) in enumerate(expected):
        steps, size = weights.shape
        np.testing.assert_allclose(log_probs[row, :steps], wanted, atol=2e-4)
        np.testing.assert_allclose(attention[row, :steps, :size], weights, atol=1e-4)
        assert not attention[row, :steps, size:].any()
    np.testing.assert_allclose(model.summed_losses(*BATCH)[0], sum(loss for *_, loss in expected), rtol=1e-4)


@every_pair
def test_every_weight_learns_and_survives_saving(options, tmp_path):
    model = random_model(**options)
    model.compile(keras.optimizers.SGD(0.001))
    gradients, _, _ = tf.function(model.gradients, autograph=False)(BATCH)
    plain, _, _ = model.gradients(BATCH)  # eagerly, nothing is deferred
    for weight, gradient, expected in zip(model.trainable_weights, gradients, plain, strict=True):
        assert np.isfinite(gradient).all() and np.any(gradient), weight.path
        np.testing.assert_allclose(gradient, expected, atol=1e-4, rtol=1e-3, err_msg=weight.path)
    before = model.summed_losses(*BATCH)[0]
    model.optimizer.apply(gradients)
    assert model.summed_losses(*BATCH)[0] < before

    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert loaded.config == model.config
    np.testing.assert_array_equal(loaded.score(*BATCH), model.score(*BATCH))


@pytest.mark.parametrize("kind", ["Encoder", "Attention", "Decoder"])
def test_public_layers_serialise(kind):
    layer = getattr(tfnmt, kind)(ModelConfig(**SIZES, cell="gru"))
    copy = keras.saving.deserialize_keras_object(keras.saving.serialize_keras_object(layer))
    assert [weight.shape for weight in copy.weights] == [weight.shape for weight in layer.weights] != []


@pytest.mark.parametrize("cell", ["rnn", "gru", "lstm"])
def test_the_encoders_loop_equals_the_keras_layers_that_a_gpu_runs(cell):
    model = random_model(cell=cell, encoder_layers=2)
    ours = model.score(*BATCH)
    model.encoder.use_cudnn = True
    np.testing.assert_allclose(model.score(*BATCH), ours, rtol=1e-5)


def test_initial_weights_follow_the_training_advice():
    model = tfnmt.Seq2Seq(ModelConfig(**SIZES))
    encoder, decoder = model.encoder.rnns[0].cell, model.decoder.cells
    for matrix in (encoder.recurrent_kernel, decoder.from_state[0].kernel):
        np.testing.assert_allclose(np.array(matrix) @ np.array(matrix).T, np.eye(5), atol=1e-5)
    for bias in (encoder.bias, decoder.from_input[0].bias):
        assert np.array(bias).tolist() == [0] * 5 + [1] * 5 + [0] * 10


def test_dropout_keeps_the_mean_and_depends_only_on_seed_and_use():
    ones, seed = tf.ones([301, 333]), tf.constant([1, 2], tf.int64)
    drop = Dropout(0.25, seed)
    first, second = drop(ones).numpy(), drop(ones).numpy()
    assert abs((first == 0).mean() - 0.25) < 0.01 and abs(first.mean() - 1) < 0.01
    assert (first != second).any()
    np.testing.assert_array_equal(Dropout(0.25, seed)(ones), first)


def test_the_sampled_softmax_estimates_the_full_one():
    model = random_model(spread=0.3, vocabulary_size=400, softmax_samples=100)
    model.lexicon.adapt(np.arange(400) + 100.0, start_from_frequencies=False)
    outputs, labels = (
        np.random.default_rng(0).normal(size=(6, 6)).astype("float32"),
        tf.constant([20, 20, 31, 5, 399, 3]),
    )
    seeds = [tf.constant([number, 0], tf.int64) for number in range(60)]
    assert tf.size(sample_candidates(labels, model.output_layer.proposal.value, 100, seeds[0]).tokens) < 150
    sampled = np.mean([model.output_layer.summed_losses(outputs, labels, seed) for seed in seeds], axis=0)
    np.testing.assert_allclose(sampled, model.output_layer.summed_losses(outputs, labels, None), rtol=0.01)


def test_training_teaches_a_model_not_to_write_its_source_though_no_target_has_those_words():
    model = random_model(vocabulary_size=400, softmax_samples=5)
    model.adapt(np.arange(400) < 200, start_from_frequencies=False)
    model.compile("sgd")
    gradients, _, _ = model.gradients((padded([[301, 302, END]]), padded([[101, END]])))
    paths = [weight.path for weight in model.trainable_weights]
    of_bias = gradients[paths.index(model.output_layer.bias.path)].numpy()
    assert (of_bias[[301, 302]] != 0).all() and np.count_nonzero(of_bias[200:]) < 8


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"attention": "none", "coverage": True}, "--coverage shapes attention"),
        ({"attention": "none", "window": "monotonic"}, "--window limits attention"),
        ({"summary": "every-step"}, "needs --attention none"),
        ({"reverse_source": True}, "needs --no-bidirectional"),
        ({"attention": "dot", "decoder_size": 100}, "--decoder-size must be 256"),
    ],
)
def test_senseless_combinations_are_refused_with_the_reason(options, reason):
    with pytest.raises(UserError, match=reason):
        ModelConfig(**options)
