import numpy as np
import pytest
import tensorflow as tf

from tests.models import padded, random_model, random_sentences
from tfnmt.model.fast.cross_entropy import cross_entropy


def by_the_formulas(features, table, bias, labels, consistency):
    log_probs, real = tf.nn.log_softmax(features @ tf.transpose(table) + bias), tf.cast(labels >= 0, tf.float32)
    plain = -tf.reduce_sum(tf.one_hot(labels, len(bias)) * log_probs)
    middle = tf.repeat(tf.nn.log_softmax((log_probs[::2] + log_probs[1::2]) / 2), 2, axis=0)
    divergence = tf.reduce_sum(real[:, None] * tf.exp(middle) * (middle - log_probs))
    return plain + consistency * divergence, plain


@pytest.mark.parametrize("consistency", [0.0, 3.0])
def test_the_fused_loss_and_its_gradients_equal_the_formulas(consistency):
    draw = np.random.default_rng(0)
    inputs = [tf.constant(draw.normal(size=shape), tf.float32) for shape in ((8, 5), (11, 5), (11,))]
    labels, results = tf.repeat([3, -1, 10, 0], 2), []
    for function in (cross_entropy, by_the_formulas):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            loss, plain = function(*inputs, labels, consistency)
            scaled = 0.5 * loss
        results.append([loss, plain, *tape.gradient(scaled, inputs)])
    for ours, expected in zip(*results, strict=True):
        np.testing.assert_allclose(ours, expected, rtol=1e-4, atol=1e-5)


def test_consistency_charges_only_for_what_dropout_changes():
    batch, seed = (
        (padded(random_sentences([7, 1, 3], 1)), padded(random_sentences([3, 8, 1], 2))),
        tf.constant([1, 2], tf.int64),
    )

    def losses(**options):
        return random_model(label_smoothing=0.0, **options).summed_losses(*batch, seed)

    # A rate this low rounds to no dropout, so the twins agree.
    np.testing.assert_allclose(losses(dropout=0.001, consistency=3.0), losses(), rtol=1e-5)
    loss, plain = losses(dropout=0.3, consistency=3.0)
    assert loss > 1.01 * plain
