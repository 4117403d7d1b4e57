"""Damage to a run or an export gives a message, and a run looks after only its own files."""

import errno
import json
import os
import shutil
import tarfile
from dataclasses import MISSING
from pathlib import Path
from types import SimpleNamespace

import pytest
import tensorflow as tf

import tfnmt
from tests.commands import ROOT, TINY, call
from tests.models import random_model
from tfnmt.base.errors import UserError
from tfnmt.base.files import explaining_full_disk
from tfnmt.config.resolve import DECLARED
from tfnmt.exporting.model_card import read_card
from tfnmt.runs import checkpoints
from tfnmt.runs.checkpoints import Progress
from tfnmt.runs.folder import Run
from tfnmt.training.distribute import Cluster


@pytest.fixture
def run(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Run(shutil.copytree(trained / "runs/demo", Path("runs/demo")))


@pytest.fixture
def old_run(tmp_path):
    with tarfile.open(ROOT / "tests/stored/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return Run(tmp_path / "runs/finished")


def truncate(path):
    os.truncate(path, path.stat().st_size // 2)


def overwrite_middle(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(bytes(4096))


def test_a_run_with_any_file_cut_short_or_missing_is_refused(run):
    for path in [*run.folder.glob("[!.]*.*"), run.checkpoint(checkpoints.best_step(run))]:
        content = path.read_bytes()
        truncate(path)
        with pytest.raises(UserError, match=f"{path.name} is damaged"):
            tfnmt.load(run.folder)
        path.write_bytes(content)
    (run.folder / "shortlist.npz").unlink()
    with pytest.raises(UserError, match=r"shortlist\.npz is missing"):
        tfnmt.load(run.folder)


def test_overwritten_weights_are_found(run, trained):
    overwrite_middle(run.checkpoint(checkpoints.best_step(run)))
    with pytest.raises(UserError, match=r"weights\.h5 is damaged"):
        call("export", run.folder)
    version = shutil.copytree(trained / "saved_models/demo/1", Path("version"))
    overwrite_middle(version / "saved_model.pb")
    for opening in (read_card, tfnmt.load):
        with pytest.raises(UserError, match=r"saved_model\.pb is damaged"):
            opening(version)


@pytest.mark.parametrize("name", ["vocabulary.json", "shortlist.npz", "subwords.model", "checkpoints/600.weights.h5"])
def test_a_file_of_format_1_that_is_cut_short_gives_a_message(old_run, name):
    truncate(old_run.folder / name)
    with pytest.raises(UserError, match="is damaged"):
        tfnmt.load(old_run.folder)


def test_every_newer_setting_says_what_older_runs_had(old_run):
    stored = json.loads((old_run.folder / "run.json").read_text())["settings"]
    newer = old_run.settings.values().keys() - stored.keys()
    assert not [name for name in newer if DECLARED[name].metadata["before"] is MISSING]
    assert not old_run.settings.data.check_corpus and DECLARED["check_corpus"].default


def test_a_run_from_a_newer_release_is_refused(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(UserError, match="from a newer tfnmt"):
        tfnmt.load(tmp_path)


def test_a_finished_run_without_checkpoints_gets_advice_that_works(run):
    shutil.rmtree(run.folder / "checkpoints")
    for command in (["fit", "--steps", "300", *TINY], ["export", run.folder]):
        with pytest.raises(UserError, match="train again under another --name"):
            call(*command)


def test_saving_keeps_the_best_the_latest_and_the_users_own_files(run, capsys):
    model, folder = random_model(), run.folder / "checkpoints"
    own = [folder / "notes.txt", folder / "007.weights.h5", folder / "kept/5.weights.h5", folder / "9.weights.h5/x"]
    for path in own:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    for step in (1, 2, 3):
        checkpoints.save(run, model, Progress(step=step, bleu=[(1, 9.0), (2, 12.0)], forgetful=[2]))
    assert run.checkpoint_steps() == [1, 3] and all(path.exists() for path in own)
    assert checkpoints.best_step(run) == 1
    run.checkpoint(1).unlink()
    assert checkpoints.best_step(run) == 3 and "which was the best, is gone" in capsys.readouterr().err


@pytest.mark.parametrize(
    "error",
    [
        OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)),
        RuntimeError(
            "Disable slist on flush dest failure failed (errno = 28, error message = 'No space left on device')"
        ),
        tf.errors.ResourceExhaustedError(None, None, "events.out; No space left on device"),
    ],
)
def test_a_full_disk_is_named_and_leaves_the_checkpoints_whole(run, error):
    def fail(path):
        path.write_bytes(b"half")
        raise error

    before = sorted(run.folder.glob("checkpoints/*"))
    with pytest.raises(UserError, match="The disk is full"), explaining_full_disk(run.folder):  # noqa: SIM117
        with Cluster().explaining_failures():
            checkpoints.save(run, SimpleNamespace(save_weights=fail), Progress(step=400))
    assert sorted(run.folder.glob("checkpoints/*")) == before and checkpoints.latest_progress(run).step == 300
