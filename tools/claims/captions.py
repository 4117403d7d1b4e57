"""Claim 6: attention over image regions (Xu et al. 2015), with the decoder and beam search that translate.

A canvas holds scikit-learn's handwritten digits, and its caption names them from left to right.
"""

from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from tfnmt.base.ids import END, FIRST_ORDINARY, PAD
from tfnmt.config.model import ModelConfig
from tfnmt.metrics.bleu import Bleu
from tfnmt.model.seq2seq import Seq2Seq
from tfnmt.search.decoding import beam_search

NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
HEIGHT, WIDTH, DIGIT, REGION = 24, 72, 8, 4  # in pixels
MOST = 7  # digits on a canvas
CURRICULUM = (1, 3, MOST, MOST)  # the most in each quarter of training; attention is slow to start on full ones
GRID = (HEIGHT // REGION, WIDTH // REGION)
STATE_SIZE, BATCH, STEPS = 64, 32, 1200
SPLITS = {"training": slice(0, 1300), "validation": slice(1300, 1500), "test": slice(1500, None)}
PENALTIES, SEEDS = (0.0, 1.0), (1, 2, 3)


class Canvases(NamedTuple):
    images: np.ndarray  # [canvases, HEIGHT, WIDTH, 1]
    captions: np.ndarray  # ids [canvases, words + 1]
    regions: np.ndarray  # [canvases, words + 1, regions], true at those that each digit overlaps


def scatter(split: str, count: int, most: int = MOST, seed: int = 0) -> Canvases:
    """Canvases of one split's digits, at any height and in any columns that they do not share."""
    from sklearn.datasets import load_digits

    digits, draw = load_digits(), np.random.default_rng(seed)
    available = np.arange(len(digits.target))[SPLITS[split]]
    images = np.zeros((count, HEIGHT, WIDTH, 1), "float32")
    captions = np.full((count, most + 1), PAD, "int32")
    regions = np.zeros((count, most + 1, *GRID), bool)
    for image, caption, overlapped in zip(images, captions, regions, strict=True):
        chosen = draw.choice(available, draw.integers(1, most + 1))
        slack = np.sort(draw.integers(0, WIDTH - DIGIT * len(chosen) + 1, len(chosen)))
        for place, digit in enumerate(chosen):
            top, left = draw.integers(0, HEIGHT - DIGIT + 1), slack[place] + DIGIT * place
            rows, columns = np.ogrid[top : top + DIGIT, left : left + DIGIT]
            image[rows, columns, 0] = digits.images[digit] / 16
            overlapped[place, rows // REGION, columns // REGION] = True
        caption[: len(chosen) + 1] = [*(FIRST_ORDINARY + digits.target[chosen]), END]
    return Canvases(images, captions, regions.reshape(count, most + 1, -1))


def with_columns(regions: tf.Tensor) -> tf.Tensor:
    """Add features [..., 8] that tell each region's column, since a convolution does not know where it is."""
    across = np.linspace(0, np.pi, GRID[1])[:, None]
    waves = np.cos(across * np.arange(1, 9)).astype("float32")
    return keras.ops.concatenate([regions, keras.ops.zeros_like(regions[..., :8]) + waves], axis=-1)


def image_encoder() -> keras.Model:
    """From canvases to one state for each region, [batch, regions, STATE_SIZE]."""
    layers = keras.layers
    return keras.Sequential(
        [
            keras.Input([HEIGHT, WIDTH, 1]),
            layers.Conv2D(32, 6, strides=2, padding="same", activation="relu"),
            layers.Conv2D(STATE_SIZE, 4, strides=2, padding="same"),
            layers.BatchNormalization(momentum=0.9),
            layers.ReLU(),
            layers.Lambda(with_columns),
            layers.Dense(STATE_SIZE),
            layers.Reshape([-1, STATE_SIZE]),
        ]
    )


def train(doubly_stochastic: float, seed: int) -> Seq2Seq:
    keras.utils.set_random_seed(seed)
    config = ModelConfig(
        vocabulary_size=FIRST_ORDINARY + len(NAMES),
        embedding_size=STATE_SIZE,
        hidden_size=STATE_SIZE,
        bidirectional=False,
        dropout=0.1,
        doubly_stochastic=doubly_stochastic,
    )
    model = Seq2Seq(config, image_encoder())
    rate = keras.optimizers.schedules.CosineDecay(0.0, STEPS - 50, warmup_target=0.005, warmup_steps=50)
    model.compile(keras.optimizers.Adam(rate, global_clipnorm=1.0), seed=seed)
    model.adapt(np.bincount([END, *range(FIRST_ORDINARY, config.vocabulary_size)]))
    for stage, most in enumerate(CURRICULUM):
        images, captions, _ = scatter("training", BATCH * STEPS // len(CURRICULUM), most, stage)
        model.fit(images, captions, batch_size=BATCH, verbose=0)
    return model


def words(ids: np.ndarray) -> list[str]:
    return [NAMES[token - FIRST_ORDINARY] for token in ids if token >= FIRST_ORDINARY]


def assess(model: Seq2Seq, split: str) -> dict[str, Any]:
    images, captions, regions = scatter(split, 1000)
    found = beam_search(model, images, max_length=2 * MOST)
    written, wanted = [words(ids) for ids in found.tokens[:, 0].numpy()], [words(ids) for ids in captions]
    bleu = Bleu(tokenize="none")
    bleu.update_state([" ".join(names) for names in wanted], [" ".join(names) for names in written])
    surplus = np.array([len(ours) - len(theirs) for ours, theirs in zip(written, wanted, strict=True)])

    is_digit = captions >= FIRST_ORDINARY
    attention = model.teacher_force(images, captions).attention.numpy()
    return {
        "bleu": float(bleu.result()),
        "on_the_digit": 100 * float((attention * regions).sum(axis=2)[is_digit].mean()),
        "by_chance": 100 * float(regions[is_digit].mean()),
        "digits": int(is_digit.sum()),
        "left_out": int(-surplus[surplus < 0].sum()),
        "added": int(surplus[surplus > 0].sum()),
        "example": {
            "image": images[0, ..., 0].tolist(),
            "words": written[0],
            "attention": found.attention[0, 0, : len(written[0])].numpy().reshape(-1, *GRID).tolist(),
        },
    }


def measure(doubly_stochastic: float, seed: int) -> dict[str, Any]:
    return assess(train(doubly_stochastic, seed), "test")
