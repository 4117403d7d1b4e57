import numpy as np
import tensorflow as tf

from tfnmt.inference.calibration import fitted
from tfnmt.inference.confidence import DEFAULT_CALIBRATION, Signs, repeats_in


def test_calibration_finds_the_true_coefficients_and_keeps_defaults_where_the_pairs_say_nothing():
    draw = np.random.default_rng(0)
    signs, true = draw.normal(size=(5000, len(Signs._fields))), draw.normal(0, 0.5, len(Signs._fields))
    signs[:, -1] = 0
    found = fitted(signs, 1 / (1 + np.exp(-signs @ true)))
    np.testing.assert_allclose([*found.values()], [*true[:-1], DEFAULT_CALIBRATION[Signs._fields[-1]]], atol=0.02)


def test_repeats_are_counted_within_each_sentence():
    ids = tf.ragged.constant([[7, 8, 9, 3], [7, 8, 7, 8, 7, 3], [7, 7, 3], [3]])
    assert repeats_in(ids).numpy().tolist() == [0, 2, 1, 0]
