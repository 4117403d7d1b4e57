"""The library leaves the process that imports it alone, and the commands' helpers say what they see."""

import subprocess
import sys
import time

from tests.commands import ENVIRONMENT
from tfnmt.base import console, runtime

SCRIPT = """
import os, signal, sys, tensorflow, tensorflow_text

def state():
    return dict(os.environ), [signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM)], os.fstat(2).st_ino

before = state()
os.dup2 = None
import tfnmt
tfnmt.Seq2Seq, tfnmt.train
print(*tfnmt.load(sys.argv[1]).translate(["Anna saw a cat."]), state() == before)
"""


def test_a_script_named_translate_can_call_it_and_nothing_changes(trained, tmp_path):
    (tmp_path / "translate.py").write_text(SCRIPT)
    plain = {name: value for name, value in ENVIRONMENT.items() if not name.startswith(("TF_", "KERAS_", "GRPC_"))}
    line = [sys.executable, "translate.py", trained / "saved_models/demo"]
    result = subprocess.run(line, capture_output=True, text=True, env=plain, cwd=tmp_path)
    assert result.stdout == "安娜看见了一只猫。 True\n", result.stderr


def test_a_log_gets_the_latest_status_again_and_again(monkeypatch, capsys):
    assert console.HEARTBEAT_SECONDS < 60
    monkeypatch.setattr(console, "HEARTBEAT_SECONDS", 0.001)
    log = ""
    with console.Heartbeat("preparing", time.monotonic()) as heartbeat:
        heartbeat.status, deadline = "step 7", time.monotonic() + 10
        while log.count("step 7") < 2 and time.monotonic() < deadline:
            log += capsys.readouterr().err
    assert log.count("step 7") >= 2 and not heartbeat.thread.is_alive()


def test_a_gpu_that_tensorflow_cannot_open_is_noticed_unless_it_was_hidden(tmp_path, monkeypatch):
    monkeypatch.setattr(runtime, "NVIDIA_DEVICES", tmp_path)
    monkeypatch.setattr("tensorflow.config.list_physical_devices", lambda kind: [])
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert not runtime.has_unusable_gpu()
    (tmp_path / "nvidia0").touch()
    assert runtime.has_unusable_gpu()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert not runtime.has_unusable_gpu()
