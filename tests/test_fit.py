"""The `fit` command: what it refuses before training, and what a finished run leaves."""

import fcntl
import json
import shutil
import subprocess
import sys
from importlib.metadata import version

import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

from tests.commands import ENVIRONMENT, TINY, call, run
from tfnmt import fit
from tfnmt.base.errors import UserError
from tfnmt.training.request import Request

DEMO = ["--steps", "300", *TINY]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {
        "a.en": "a\nb\nc\n",
        "a.de": "x\ny\nz\n",
        "short.de": "x\ny\n",
        "empty.en": "",
        "empty.de": "",
        "same.tsv": "".join(f"line {number}\tline {number}\n" for number in range(20)),
    }.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--train missing.en a.de", "missing.en does not exist"),
        ("--train empty.en empty.de", "empty.en is empty"),
        ("--train a.en short.de", "a.en has 3 lines but short.de has 2"),
        ("--train a.en a.de --valid a.en short.de", "short.de has 2"),
        ("--train a.en a.de --vocabulary-size 10", "--vocabulary-size must be at least"),
        ("--train a.en a.de --init-from nowhere", "nowhere is not a run folder"),
        ("--dropout 1.5", "--dropout must be less than"),
        ("--minutes nan", "finite"),
        ("--minutes 1 --steps 5", "Give only one"),
        ("--name ../elsewhere", "--name takes letters"),
        ("--train .", "runs is inside the corpus's folder"),
        ("--background a.en a.de", "need --train"),
        ("--train same.tsv", "identical to their sources"),
        ("--cell tree", "invalid choice"),
    ],
)
def test_mistakes_are_refused_before_training(folder, arguments, message):
    with pytest.raises(UserError, match=message):
        call("fit", *arguments.split())
    assert not list(folder.glob("runs/[!.]*")) and not (folder / "saved_models").exists()


def test_a_mistake_is_one_line_and_status_2(folder):
    result = run("fit", "--hidden-size", "0")
    assert (result.returncode, result.stdout, result.stderr) == (
        2,
        "",
        "error: --hidden-size must be at least 1, got 0.\n",
    )


@pytest.mark.parametrize("command", ["fit", "translate", "evaluate", "export", "serve"])
def test_help_and_mistakes_do_not_load_tensorflow(command):
    for argument, status in (("--help", 0), ("--nonsense", 2)):
        line = [sys.executable, "-X", "importtime", "-m", "tfnmt", command, argument]
        result = subprocess.run(line, capture_output=True, text=True, env=ENVIRONMENT)
        assert result.returncode == status and "tfnmt.cli" in result.stderr and "tensorflow" not in result.stderr


def test_the_version_does_not_load_tensorflow():
    line = [sys.executable, "-X", "importtime", "-m", "tfnmt", "--version"]
    result = subprocess.run(line, capture_output=True, text=True, env=ENVIRONMENT)
    assert result.stdout == f"tfnmt {version('tfnmt')}\n" and "tensorflow" not in result.stderr


def test_too_few_minutes_are_refused_and_leave_the_name_free(folder):
    with pytest.raises(UserError, match=r"--minutes 0.01 is too short .* at least --minutes \d+, or --steps"):
        call("fit", "--train", "a.en", "a.de", "--minutes", "0.01", "--attention", "dot", "--no-bidirectional")
    assert not (folder / "runs/model").exists()


def test_fine_tuning_takes_every_size_and_option_from_its_parent(trained, folder):
    shutil.copytree(trained / "runs/demo", "parent")
    record = json.loads((folder / "parent/run.json").read_text())
    record["settings"] |= {"decoder_size": 96, "bidirectional": False, "reverse_source": True}
    (folder / "parent/run.json").write_text(json.dumps(record))
    asked = {"train": ["a.en", "a.de"], "init_from": folder / "parent"}
    assert Request.of(asked | {"hidden_size": 48, "reverse_source": True}).settings.model.decoder_size == 96
    with pytest.raises(UserError, match="has --cell lstm; fine-tuning cannot make it gru"):
        Request.of(asked | {"cell": "gru"})
    with pytest.raises(UserError, match="Did you mean minutes"):
        Request.of({"minuts": 1})


def test_flags_beat_the_config_file_which_beats_the_preset(folder):
    (folder / "run.toml").write_bytes(
        b'\xef\xbb\xbftrain = ["a.en", "a.de"]\r\npreset = "bahdanau"\r\n'
        b'cell = "rnn"\r\nhidden-size = 7\r\nminutes = 3\r\n'
    )
    given = Request.of(fit.parse(["--config", "run.toml", "--hidden-size", "9", "--steps", "4"])).given
    assert [given[name] for name in ("attention", "cell", "hidden_size", "steps")] == ["additive", "rnn", 9, 4]
    assert "minutes" not in given


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hiden_size = 3", "Did you mean hidden_size"),
        ('steps = "3"', "whole number"),
        ("[model]\ncell = 'gru'", "top level"),
        ("cell = gru", "not valid TOML"),
        ("# cell = 'gru'", "holds no settings"),
    ],
)
def test_bad_config_files(folder, text, message):
    (folder / "run.toml").write_text(text)
    with pytest.raises(UserError, match=message):
        Request.of(fit.parse(["--config", "run.toml"]))


def snapshot(folder):
    return {
        path: path.stat().st_mtime_ns for path in [*folder.glob("runs/demo/**/*"), *folder.glob("saved_models/**/*")]
    }


def test_a_finished_run_is_left_as_it_is(trained, folder, capsys):
    before, places = snapshot(trained), ["--runs-dir", trained / "runs", "--export-dir", trained / "saved_models"]
    call("fit", *DEMO, *places)
    assert "is finished" in capsys.readouterr().err
    with pytest.raises(UserError, match="--hidden-size was 48, and is now 50"):
        call("fit", *DEMO, *places, "--hidden-size", "50")
    with pytest.raises(UserError, match="the training data differs"):
        call("fit", *DEMO, *places, "--name", "demo", "--train", "a.en", "a.de")
    with pytest.raises(UserError, match="holds a model from another run"):
        call("fit", *DEMO, "--export-dir", trained / "saved_models")
    assert snapshot(trained) == before


def test_a_second_fit_on_one_run_is_refused(folder):
    (folder / "runs/demo").mkdir(parents=True)
    with (folder / "runs/demo/.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(UserError, match="Another fit is running"):
            call("fit", *DEMO)


def test_the_terminal_tells_the_story_without_noise(trained):
    log = (trained / "fit.log").read_text()
    assert log.startswith("No --train was given") and "synthetic" in log and "Try next" in log
    assert log.count("tokens/s, BLEU") == 5 and not any(noise in log for noise in ("WARNING", ".cc", "Warning"))


def test_tensorboard_explains_the_run(trained):
    events = EventAccumulator(str(trained / "runs/demo/logs")).Reload()
    names = ("loss", "perplexity", "learning_rate", "gradient_norm", "tokens_per_second")
    wanted = {"validation/length_ratio", "validation/samples", "attention/1", "_hparams_/session_start_info"}
    assert wanted | {f"train/{name}" for name in names} <= set(events.Tags()["tensors"])
    assert [event.step for event in events.Tensors("validation/bleu")] == [60, 120, 180, 240, 300]
    assert 1 <= len(list(trained.glob("runs/demo/checkpoints/*"))) <= 2
