"""Two clipped updates of a tiny model. As a script, on two logical devices or as a worker in TF_CONFIG."""

import os
import sys

import numpy as np

from tfnmt.base import runtime

runtime.start()

import keras  # noqa: E402
import tensorflow as tf  # noqa: E402

from tests.models import random_model, random_sentences  # noqa: E402
from tfnmt.data.batching import Batches, EncodedPairs  # noqa: E402
from tfnmt.training.distribute import Cluster  # noqa: E402

# Five rows do not divide between two replicas, and the long pair is a batch by itself.
SENTENCES = random_sentences([4, 2, 5, 3, 6, 20], 1), random_sentences([3, 6, 2, 5, 4, 25], 2)
BATCHES = Batches(EncodedPairs.of(list(zip(*SENTENCES, strict=True))), batch_tokens=30)
BATCH = max(BATCHES[0], BATCHES[1], key=lambda batch: len(batch[0]))


def updated_weights(strategy, validate=False, **options):
    """The weights in one row, and after them the validation loss if it is asked for."""
    with strategy.scope():
        model = random_model(doubly_stochastic=0.1)
        optimizer = keras.optimizers.SGD(1.0, global_clipnorm=0.5)  # unlike Adam, it shows the gradient's size
        model.compile(optimizer, **options)
    validation = {"validation_data": BATCHES.dataset(), "validation_steps": 2} if validate else {}
    history = model.fit(BATCHES.dataset(), steps_per_epoch=2, shuffle=False, verbose=0, **validation).history
    return np.concatenate([*(weight.ravel() for weight in model.get_weights()), history.get("val_loss", [])])


if __name__ == "__main__":
    if "TF_CONFIG" in os.environ:
        chosen = Cluster().strategy
    else:
        halves = [tf.config.LogicalDeviceConfiguration()] * 2
        tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], halves)
        chosen = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
    assert chosen.num_replicas_in_sync == 2
    np.save(sys.argv[1], updated_weights(chosen, validate=True))
