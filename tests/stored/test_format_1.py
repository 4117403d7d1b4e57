"""Files that the release of format 1 wrote still open, whole. They were trained on the demo's text, and
between them hold every kind of weight. `expected.json` has what that release made of them."""

import json
import tarfile
from pathlib import Path

import keras
import numpy as np
import pytest

import tfnmt
from tests.commands import call


@pytest.fixture
def expected(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("expected.json").read_text("utf-8"))


def assert_behaves_as_then(model, expected, name):
    with tfnmt.load(model) as translator:
        assert translator.translate(expected["sources"]) == expected[name]["translations"]
        scores = translator.score(expected["sources"], expected["targets"])
    np.testing.assert_allclose(scores, expected[name]["log_probs"], atol=1e-3)


def test_an_export_translates(expected):
    assert_behaves_as_then("saved_models/finished", expected, "finished")


def test_a_finished_run_is_exported_again(expected):
    call("export", "runs/finished")
    assert_behaves_as_then("saved_models/finished/2", expected, "finished")


def test_an_unfinished_run_translates_and_resumes(expected):
    assert_behaves_as_then("runs/unfinished", expected, "unfinished")
    call("fit", *expected["fit"]["unfinished"])
    scores = tfnmt.load("saved_models/unfinished").score(expected["sources"], expected["targets"])
    np.testing.assert_allclose(scores, expected["resumed"]["log_probs"], atol=0.02)


@pytest.mark.parametrize("name", ["summary", "default"])
def test_a_keras_file_loads_with_its_optimiser(expected, name):
    kind, saved = tfnmt.Seq2Seq, expected["keras"]
    model = keras.saving.load_model(f"{name}.keras")
    batch = [np.array(saved[side], np.int32) for side in ("source", "target")]
    assert isinstance(model, kind) and int(model.optimizer.iterations) == 30
    np.testing.assert_allclose(model.score(*batch), saved["log_probs"][name], atol=1e-3)
    assert all(np.any(momentum) for momentum in model.optimizer.variables[2:])
