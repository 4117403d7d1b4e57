"""Claim 4: how far each cell carries a gradient, and a symbol."""

import keras
import numpy as np
import tensorflow as tf

from tfnmt.config.model import ModelConfig
from tfnmt.model.encoder import Encoder

LONGEST, SYMBOLS, WIDTH, BATCH, STEPS = 100, 8, 48, 32, 1000
DISTANCES = (1, 10, 25, 50, 100)


def examples(distances: np.ndarray, draw: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A symbol to remember, followed by that many from another alphabet: inputs, lengths and labels."""
    symbols = draw.integers(SYMBOLS, 2 * SYMBOLS, (len(distances), LONGEST + 1))
    symbols[:, 0] -= SYMBOLS
    return np.eye(2 * SYMBOLS, dtype="float32")[symbols], (distances + 1).astype("int32"), symbols[:, 0]


def measure(cell: str) -> dict:
    keras.utils.set_random_seed(1)
    draw = np.random.default_rng(1)
    encoder = Encoder(ModelConfig(cell=cell, embedding_size=2 * SYMBOLS, hidden_size=WIDTH, bidirectional=False))  # type: ignore[arg-type]
    answer, optimizer = keras.layers.Dense(SYMBOLS), keras.optimizers.Adam(0.005, global_clipnorm=1.0)

    def gradient_by_distance() -> list[float]:
        """The norm of the last state's gradient at each earlier input, over that at the last one."""
        inputs, lengths, _ = map(tf.constant, examples(np.full(64, LONGEST), draw))
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            probe = encoder(inputs, lengths).summary * draw.normal(size=(64, WIDTH)).astype("float32")
        norms = np.linalg.norm(tape.gradient(probe, inputs).numpy().astype("float64"), axis=2).mean(axis=0)[::-1]
        return (norms / norms[0]).tolist()

    @tf.function
    def learn(inputs: tf.Tensor, lengths: tf.Tensor, labels: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            logits = answer(encoder(inputs, lengths).summary)
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
        weights = encoder.trainable_weights + answer.trainable_weights
        optimizer.apply(tape.gradient(loss, weights), weights)

    def recall(distance: int) -> float:
        inputs, lengths, labels = examples(np.full(500, distance), draw)
        return 100 * float(np.mean(np.argmax(answer(encoder(inputs, lengths).summary), axis=1) == labels))

    at_first = gradient_by_distance()
    for _ in range(STEPS):
        learn(*examples(draw.integers(1, LONGEST + 1, BATCH), draw))
    return {"at_first": at_first, "trained": gradient_by_distance(), "recall": [recall(d) for d in DISTANCES]}
