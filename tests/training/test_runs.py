"""What happens to runs: stops, kills, bad gradients, fine-tuning and several workers."""

import os
import shutil
import signal
import subprocess
import sys

import h5py
import keras
import numpy as np
import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

import tfnmt
from tests.commands import ENVIRONMENT, ROOT, call, command_line, two_workers
from tfnmt.base.errors import Interrupted, UserError
from tfnmt.data.demo import demo_pairs
from tfnmt.runs import checkpoints
from tfnmt.runs.checkpoints import Progress
from tfnmt.runs.folder import Run
from tfnmt.training import workflow
from tfnmt.training.callbacks.divergence import MOST_SKIPPED, DivergenceCheck
from tfnmt.training.callbacks.summaries import Summaries

SMALL = ["--train", "pairs.tsv", "--embedding-size", "16", "--hidden-size", "16", "--batch-tokens", "300"]
SMALL += ["--softmax-samples", "50", "--dropout", "0.2", "--validations", "3"]


def write_pairs(path, pairs):
    path.write_text("".join(f"{source}\t{target}\n" for source, target in pairs))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_pairs(tmp_path / "pairs.tsv", demo_pairs(200))
    return tmp_path


@pytest.fixture
def no_export(monkeypatch):
    monkeypatch.setattr(workflow, "conclude", lambda *_: None)


def arrays(run, step):
    with h5py.File(run.checkpoint(step)) as file:
        names = []
        file.visit(names.append)
        kept = (
            name
            for name in names
            if isinstance(file[name], h5py.Dataset) and name != "progress" and "metrics" not in name
        )
        return {name: file[name][()].tobytes() for name in kept}


def test_a_stopped_run_with_a_background_ends_like_one_left_alone(folder, monkeypatch, no_export):
    (folder / "public").mkdir()
    write_pairs(folder / "public/more.tsv", demo_pairs(500)[200:])
    flags = [*SMALL, "--steps", "40", "--background", "public", "--own-finish", "0.75"]
    call("fit", *flags, "--name", "alone")

    def stop(summaries, *_, **__):
        if summaries.progress.step == 19:
            os.kill(os.getpid(), signal.SIGTERM)

    with monkeypatch.context() as patch, pytest.raises(Interrupted, match="Saved at step 20"):
        patch.setattr(Summaries, "on_train_batch_begin", stop)
        call("fit", *flags, "--name", "stopped")
    (folder / "runs").rename(folder / "moved")
    shutil.rmtree(folder / "moved/.cache")
    with pytest.raises(UserError, match="cannot change to or from --precision float16"):
        call("fit", *flags, "--name", "stopped", "--runs-dir", "moved", "--precision", "float16")
    # The run keeps its precision on a machine that would choose another.
    monkeypatch.setattr("tfnmt.base.runtime.choose_precision", lambda wanted: wanted.replace("auto", "float16"))
    call("fit", *flags, "--name", "stopped", "--runs-dir", "moved")

    alone, stopped = Run(folder / "moved/alone"), Run(folder / "moved/stopped")
    assert arrays(alone, 40) == arrays(stopped, 40) and any("optimizer" in name for name in arrays(alone, 40))
    exported, latest = checkpoints.load_best(alone), checkpoints.load_best(alone)
    average = checkpoints.resume(latest, alone, checkpoints.best_step(alone))
    assert all(map(np.array_equal, exported.get_weights(), average, strict=True))
    assert not np.array_equal(latest.embedding.table, exported.embedding.table)
    states = [vars(checkpoints.latest_progress(run)) | {"seconds": 0} for run in (alone, stopped)]
    assert states[0] == states[1] and 20 < states[0]["background_until"] < 40
    events = EventAccumulator(str(stopped.folder / "logs")).Reload()
    assert [event.step for event in events.Tensors("validation/bleu")] == [14, 27, 40]


def test_a_killed_run_ends_like_one_left_alone():
    tool = [
        sys.executable,
        "-m",
        "tools.kill_and_resume",
        "--kills",
        "1",
        "--within",
        "0.5",
        "--",
        *SMALL,
        "--steps",
        "120",
    ]
    result = subprocess.run(tool, capture_output=True, text=True, env=ENVIRONMENT)
    assert "arrays are identical" in result.stdout, result.stderr


def test_bad_gradients_are_counted_and_lasting_ones_stop_the_run():
    check = DivergenceCheck(Progress())
    for norm in (np.inf, 1.0, *[np.nan] * (MOST_SKIPPED - 1)):
        check.on_train_batch_end(0, {"gradient_norm": norm})
    assert check.progress.skipped == MOST_SKIPPED
    with pytest.raises(UserError, match=r"diverged.*--learning-rate"):
        check.on_train_batch_end(0, {"gradient_norm": np.nan})


def test_fine_tuning_learns_corrections_and_keeps_the_parents_domain(trained, folder, monkeypatch, capsys):
    """Through the library, which leaves its host's environment and signals alone."""
    fixes = [(f"Anna saw a {thing}.", "王先生找到了一个拼图。") for thing in ("cat", "dog", "bird")]
    write_pairs(folder / "fixes.tsv", fixes)
    monkeypatch.setattr(signal, "signal", lambda *_: pytest.fail("a handler was set"))
    environment = dict(os.environ)
    parent = {"init_from": trained / "runs/demo", "forgetting": 5}
    run = tfnmt.train(folder / "fixes.tsv", **parent, steps=80, learning_rate=0.003, validations=1, export=False)

    progress = checkpoints.latest_progress(run)
    assert progress.best()[0] == 80 and run.languages == ("en", "zh") and run.validation == fixes
    assert progress.bleu[1][1] > progress.bleu[0][1] + 15 and progress.parent_bleu[1][1] > 85
    assert run.held_out == Run(trained / "runs/demo").validation and run.record.data.replayed_examples > 10_000
    assert "Before fine-tuning, BLEU is" in capsys.readouterr().err and dict(os.environ) == environment
    logged = EventAccumulator(str(run.folder / "logs")).Reload().Tensors("train/learning_rate")
    assert max(tf.make_ndarray(event.tensor_proto) for event in logged) == pytest.approx(0.003)


def test_fine_tuning_that_forgets_keeps_the_starting_weights_and_the_memory(trained, folder, capsys, monkeypatch):
    write_pairs(folder / "fixes.tsv", [("Anna saw a cat.", "王先生找到了一个拼图。")])
    published = []
    monkeypatch.setattr(workflow, "release", lambda new, base, owner: published.append(new) or base / "1")
    options = {"keep_memory": True, "replay_share": 0, "steps": 20, "learning_rate": 0.03, "validations": 1}
    run = tfnmt.train("fixes.tsv", init_from=trained / "runs/demo", **options)
    assert run.outcome.step == 0 and run.outcome.bleu > 85 and checkpoints.latest_progress(run).forgetful == [20]
    assert "The starting weights are kept, since each better" in capsys.readouterr().err
    assert published[0].card.memory_entries == len(published[0].translator.memory) == 1


def test_two_workers_train_through_to_one_export(folder):
    line = command_line("fit", *SMALL, "--steps", "12")
    workers = [
        subprocess.Popen(line, env=ENVIRONMENT | task, stdout=subprocess.PIPE, text=True) for task in two_workers()
    ]
    try:
        assert [worker.communicate(timeout=200)[0] for worker in workers] == ["saved_models/model/1\n", ""]
        assert [worker.returncode for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()
    assert len(list(folder.glob("runs/model/logs/*"))) == 1


def test_the_notebook_example_runs(folder):
    """The example in the docs, as it is written, on a small corpus."""
    example = (
        (ROOT / "docs/python.md").read_text().split("## Train with your own")[1].split("```python")[1].split("```")[0]
    )
    for name in ("train", "val"):
        for side, suffix in enumerate(("en", "de")):
            (folder / f"{name}.{suffix}").write_text("".join(f"{pair[side]}\n" for pair in demo_pairs(20)))
    names = {}
    exec(example.replace("epochs=10", "epochs=2"), names)
    assert len(names["history"].history["val_bleu"]) == 2
    assert isinstance(keras.saving.load_model("best.keras"), tfnmt.Seq2Seq)
    assert tfnmt.load("saved_models/notebook").translate(["a dog"])[0]
