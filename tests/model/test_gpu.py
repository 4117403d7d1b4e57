"""What a GPU would be given, seen by tracing as if one were there, and one test that needs a real one."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.model.graphs import nodes_of
from tests.models import SIZES, padded, random_model, random_sentences
from tfnmt.base.runtime import choose_precision
from tfnmt.config.model import ModelConfig
from tfnmt.model.seq2seq import Seq2Seq

BATCH = padded(random_sentences([7, 1, 3], 1)), padded(random_sentences([3, 8, 1], 2))


@pytest.fixture
def as_if_on_a_gpu(monkeypatch):
    for name in ("get_visible_devices", "list_logical_devices"):
        real = getattr(tf.config, name)
        monkeypatch.setattr(tf.config, name, lambda kind=None, real=real: ["GPU:0"] if kind == "GPU" else real(kind))


def cudnn_ops(nodes):
    return sorted((node.op, tf.as_dtype(node.attr["T"].type).name) for node in nodes if "Cudnn" in node.op)


@pytest.mark.usefixtures("as_if_on_a_gpu")
@pytest.mark.parametrize("cell", ["rnn", "gru", "lstm"])
@pytest.mark.parametrize(
    ("policy", "cudnn_type"), [("float32", "float32"), ("mixed_float16", "float16"), ("mixed_bfloat16", "float32")]
)
def test_training_uses_cudnn_in_both_passes_and_never_in_bfloat16(cell, policy, cudnn_type):
    model = Seq2Seq(ModelConfig(**SIZES, cell=cell, attention="none", input_feeding=False), dtype=policy)
    model.compile("sgd")
    expected = [(op, cudnn_type) for op in ("CudnnRNNBackpropV3", "CudnnRNNV3") for _ in ("forward", "backward")]
    assert cudnn_ops(nodes_of(model.gradients, BATCH)) == ([] if cell == "rnn" else expected)


@pytest.mark.usefixtures("as_if_on_a_gpu")
def test_the_model_that_is_exported_has_no_cudnn():
    assert not cudnn_ops(nodes_of(Seq2Seq.portable(ModelConfig(**SIZES)).encode, BATCH[0]))


def gradients_in(precision, original, through_keras_layers):
    """The gradients of a copy of `original` in this precision, without any loss scale."""
    model = Seq2Seq(original.config, dtype=precision if precision == "float32" else f"mixed_{precision}")
    model.set_weights(original.get_weights())
    model.encoder.use_cudnn = through_keras_layers
    model.compile(keras.optimizers.SGD(), auto_scale_loss=False)
    gradients, _, _ = tf.function(model.gradients, autograph=False)(BATCH)
    return gradients


def assert_gradients_equal_the_cpus(cell, precision):
    model = random_model(cell=cell)
    with tf.device("CPU"):
        expected = gradients_in("float32", model, through_keras_layers=False)
    found = gradients_in(precision, model, through_keras_layers=True)
    for weight, ours, wanted in zip(model.trainable_weights, found, expected, strict=True):
        assert np.linalg.norm(ours - wanted) < 0.1 * np.linalg.norm(wanted), weight.path


def test_the_keras_layers_that_a_gpu_runs_give_our_loops_gradients_in_bfloat16():
    assert_gradients_equal_the_cpus("lstm", "bfloat16")


@pytest.mark.skipif(not tf.config.list_physical_devices("GPU"), reason="there is no GPU")
@pytest.mark.parametrize("cell", ["gru", "lstm"])
def test_a_gpus_gradients_equal_the_cpus_in_the_precision_that_fit_chooses(cell):
    assert cudnn_ops(nodes_of(random_model(cell=cell).encode, BATCH[0]))
    assert_gradients_equal_the_cpus(cell, choose_precision("auto"))
