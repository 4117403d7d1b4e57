from dataclasses import replace

import keras
import numpy as np
import pytest

from tests.models import SIZES, padded, random_sentences
from tfnmt.base.errors import UserError
from tfnmt.base.ids import FIRST_ORDINARY
from tfnmt.config.model import ModelConfig
from tfnmt.model.seq2seq import Seq2Seq
from tfnmt.search.decoding import beam_search

CONFIG = ModelConfig(**SIZES, bidirectional=False, cell="rnn", doubly_stochastic=0.1)
IMAGES = np.random.default_rng(0).normal(1, 1, (3, 4, 6, 1)).astype("float32")
TARGET = padded(random_sentences([3, 8, 1], 2))


def regions(width=CONFIG.memory_size, **options):
    layers = keras.layers
    convolution = layers.Conv2D(width, 2, strides=2, **options)
    return keras.Sequential(
        [keras.Input([4, 6, 1]), layers.BatchNormalization(), convolution, layers.Reshape([6, width])]
    )


def test_an_image_encoder_learns_with_its_statistics_and_regulariser_and_survives_saving(tmp_path):
    encoder = regions(kernel_regularizer=keras.regularizers.L2(0.5))
    model, before = Seq2Seq(CONFIG, encoder), encoder.get_weights()
    model.compile(keras.optimizers.SGD(0.1))
    expected = model.summed_losses(IMAGES, TARGET).total / 12 + 0.5 * np.sum(before[4] ** 2)
    np.testing.assert_allclose(model.test_on_batch(IMAGES, TARGET)[0], expected, rtol=1e-5)
    model.fit(IMAGES, TARGET, verbose=0)
    assert all((old != new).any() for old, new in zip(before, encoder.get_weights(), strict=True))

    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    np.testing.assert_array_equal(loaded.score(IMAGES, TARGET), model.score(IMAGES, TARGET))


def test_beam_search_scores_captions_as_teacher_forcing_does():
    model = Seq2Seq(replace(CONFIG, vocabulary_size=FIRST_ORDINARY + 5), regions())
    found = beam_search(model, IMAGES, max_length=4)
    assert found.attention.shape[-1] == 6
    np.testing.assert_allclose(found.model_log_probs[:, 0], model.score(IMAGES, found.tokens[:, 0]), atol=1e-4)
    with pytest.raises(UserError, match="Only a model that reads text"):
        model.portable_copy()


def test_masked_positions_change_nothing():
    frames = keras.Input([None, 3])
    states = keras.layers.Dense(CONFIG.memory_size, bias_initializer="ones")(frames)
    model = Seq2Seq(CONFIG, keras.Model(frames, [states, keras.ops.any(frames != 0, axis=-1)]))
    sound = IMAGES[:, :, :3, 0]
    longer = np.pad(sound, [(0, 0), (0, 2), (0, 0)])
    np.testing.assert_allclose(model.score(longer, TARGET), model.score(sound, TARGET), rtol=1e-5)


def test_an_encoder_without_weights_or_of_another_width_is_refused():
    with pytest.raises(UserError, match="no weights yet"):
        Seq2Seq(CONFIG, keras.layers.Dense(5)).compile()
    with pytest.raises(UserError, match=r"\[batch, positions, 5\], got \(3, 6, 4\)"):
        Seq2Seq(CONFIG, regions(4)).encode(IMAGES)
