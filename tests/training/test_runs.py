"""What happens to runs: stops, kills, full disks, bad gradients, fine-tuning and several workers."""

import errno
import json
import os
import signal
import subprocess
import sys
from types import SimpleNamespace

import h5py
import keras
import numpy as np
import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

import tfnmt
from tests.commands import ENVIRONMENT, ROOT, call, command_line, two_workers
from tests.models import random_model
from tfnmt.base.errors import Interrupted, UserError
from tfnmt.data.demo import demo_pairs
from tfnmt.runs import checkpoints
from tfnmt.runs.checkpoints import Progress
from tfnmt.runs.folder import Run
from tfnmt.training import workflow
from tfnmt.training.callbacks.run_control import MOST_SKIPPED, Pacing
from tfnmt.training.callbacks.summaries import Board
from tfnmt.training.distribute import Cluster
from tfnmt.training.schedule import Schedule

SMALL = ["--train", "pairs.tsv", "--embedding-size", "16", "--hidden-size", "16", "--batch-tokens", "300"]
SMALL += ["--softmax-samples", "50", "--dropout", "0.2", "--validations", "3"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pairs.tsv").write_text("".join(f"{source}\t{target}\n" for source, target in demo_pairs(200)))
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


def test_a_stopped_run_ends_like_one_left_alone(folder, monkeypatch, no_export):
    call("fit", *SMALL, "--steps", "20", "--name", "alone")
    with monkeypatch.context() as patch, pytest.raises(Interrupted, match="Saved at step 10"):
        stop = lambda board, *_, **__: board.progress.step == 9 and os.kill(os.getpid(), signal.SIGTERM)  # noqa: E731
        patch.setattr(Board, "on_train_batch_begin", stop)
        call("fit", *SMALL, "--steps", "20", "--name", "stopped")
    (folder / "runs").rename(folder / "moved")
    call("fit", *SMALL, "--steps", "20", "--name", "stopped", "--runs-dir", "moved")

    alone, stopped = Run(folder / "moved/alone"), Run(folder / "moved/stopped")
    assert arrays(alone, 20) == arrays(stopped, 20) and any("optimizer" in name for name in arrays(alone, 20))
    states = [vars(checkpoints.latest_progress(run)) | {"seconds": 0} for run in (alone, stopped)]
    assert states[0] == states[1]
    events = EventAccumulator(str(stopped.folder / "logs")).Reload()
    assert [event.step for event in events.Tensors("validation/bleu")] == [7, 14, 20]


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


def test_a_full_disk_leaves_the_last_checkpoint_whole(folder, monkeypatch):
    run, model = Run(folder), random_model()
    checkpoints.save(run, model, Progress(step=1, bleu=[(1, 9.0)]))
    for step in (2, 3):
        checkpoints.save(run, model, Progress(step=step, bleu=[(1, 9.0), (2, 5.0)]))

    def fail(path):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        checkpoints.save(run, SimpleNamespace(save_weights=fail), Progress(step=4))
    assert sorted(path.name for path in folder.glob("checkpoints/*")) == ["1.weights.h5", "3.weights.h5"]
    assert checkpoints.latest_progress(run).step == 3 and checkpoints.best_of(run) == (1, 9.0)


def test_bad_gradients_are_counted_and_lasting_ones_stop_the_run():
    progress = Progress()
    pacing = Pacing(Schedule(peak_rate=1.0, intervals=1, steps=1000), progress, Cluster(), 0.0, lambda: None, 1e9)
    pacing.set_model(SimpleNamespace(optimizer=SimpleNamespace()))

    def step(norm):
        pacing.on_train_batch_begin(0)
        pacing.on_train_batch_end(0, {"gradient_norm": norm})

    for norm in (np.inf, 1.0, *[np.nan] * (MOST_SKIPPED - 1)):
        step(norm)
    assert progress.skipped == MOST_SKIPPED
    with pytest.raises(UserError, match=r"diverged.*--learning-rate"):
        step(np.nan)


def test_fine_tuning_has_its_own_steps_and_rate(trained, folder, capsys, no_export):
    (folder / "valid.tsv").write_text("Anna saw a cat.\t安娜看见了一只猫。\n" + "word " * 5000 + "\t字\n\t\n")
    parent = ["--train", "pairs.tsv", "--valid", "valid.tsv", "--init-from", trained / "runs/demo"]
    with pytest.raises(UserError, match="has --cell lstm; fine-tuning cannot make it gru"):
        call("fit", *parent, "--cell", "gru")
    call("fit", *parent, "--steps", "100", "--learning-rate", "0.0007", "--validations", "1")
    run = Run(folder / "runs/model")
    assert "Before fine-tuning, BLEU is" in capsys.readouterr().err
    assert checkpoints.latest_progress(run).step == 100 and run.languages == ("en", "zh")
    logged = EventAccumulator(str(run.folder / "logs")).Reload().Tensors("train/learning_rate")
    assert max(event.tensor_proto.float_val[0] for event in logged) == pytest.approx(0.0007)


def test_two_workers_train_through_to_one_export(folder):
    line = command_line("fit", *SMALL, "--minutes", "0.3")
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


def test_a_run_from_a_newer_release_is_refused(folder):
    (folder / "run.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(UserError, match="from a newer tfnmt"):
        tfnmt.load(folder)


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
