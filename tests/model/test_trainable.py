import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.commands import ENVIRONMENT, two_workers
from tests.model.graphs import nodes_of
from tests.model.one_update import BATCH, updated_weights
from tests.models import SIZES, padded, random_model
from tfnmt.base.ids import END
from tfnmt.config.model import ModelConfig
from tfnmt.model.seq2seq import Seq2Seq


@pytest.fixture(scope="module")
def on_one_device():
    return updated_weights(tf.distribute.get_strategy(), validate=True)


def test_a_repeated_token_takes_an_ordinary_adam_step():
    """With sparse gradients, Keras would move this row about ten times the rate."""
    model = random_model()
    model.compile(keras.optimizers.Adam(0.01))
    before = np.array(model.embedding.table)
    model.train_on_batch(padded([[15] * 100 + [END]]), padded([[16] * 100 + [END]]))
    np.testing.assert_allclose(abs(np.array(model.embedding.table) - before)[15], 0.01, rtol=0.05)


def test_an_infinite_gradient_changes_nothing():
    model = random_model()
    model.compile(keras.optimizers.Adam(0.01, weight_decay=0.1))
    model.train_on_batch(*BATCH)
    model.output_layer.gain.assign(np.full(6, 3e38))
    before = [np.array(variable) for variable in model.weights + model.optimizer.variables]
    logs = model.train_on_batch(*BATCH, return_dict=True)
    assert not np.isfinite(logs["gradient_norm"]) and np.isfinite(logs["loss"])
    for old, variable in zip(before, model.weights + model.optimizer.variables, strict=True):
        np.testing.assert_array_equal(old, variable)


@pytest.mark.parametrize(
    "options", [{"accumulation": 3}, {"accumulation": 7}, {"parallel_micro_batches": 2}, {"jit_compile": True}]
)
def test_accumulation_micro_batches_and_xla_give_the_same_update(on_one_device, options):
    np.testing.assert_allclose(updated_weights(tf.distribute.get_strategy(), **options), on_one_device[:-1], atol=1e-5)


@pytest.mark.parametrize("policy", ["mixed_bfloat16", "mixed_float16"])
def test_mixed_precision_learns(policy):
    options = {"coverage": True, "fertility": True, "window": "predictive", "softmax_samples": 5}
    options |= {"decoder_layers": 2, "dropout": 0.1}
    model = Seq2Seq(ModelConfig(**SIZES | options), dtype=policy)
    model.compile(keras.optimizers.Adam(0.03))
    assert isinstance(model.optimizer, keras.optimizers.LossScaleOptimizer) == (policy == "mixed_float16")
    losses = [model.train_on_batch(*BATCH, return_dict=True)["step_loss"] for _ in range(60)]
    assert losses[-1] < 0.75 * losses[0]
    assert {weight.dtype for weight in model.weights} == {"float32"}


def test_the_training_step_has_no_string_or_python_op():
    model = random_model(dropout=0.1)
    model.compile("adam")
    ops = {node.op for node in nodes_of(model.train_step, BATCH)}
    assert "MatMul" in ops
    assert not [op for op in ops if "PyFunc" in op or "String" in op or "Regex" in op]


@pytest.mark.parametrize("layout", ["devices", "workers"])
def test_two_replicas_make_one_devices_update(on_one_device, layout, tmp_path):
    workers = [
        subprocess.Popen(
            [sys.executable, "-m", "tests.model.one_update", tmp_path / f"{n}.npy"], env=ENVIRONMENT | task
        )
        for n, task in enumerate(two_workers() if layout == "workers" else [{}])
    ]
    try:
        for number, worker in enumerate(workers):
            assert worker.wait(120) == 0
            np.testing.assert_allclose(np.load(tmp_path / f"{number}.npy"), on_one_device, atol=1e-5)
    finally:
        for worker in workers:
            worker.kill()
