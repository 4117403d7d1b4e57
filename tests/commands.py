"""Running the commands as a user does."""

import importlib
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT)}
TINY = ["--embedding-size", "48", "--hidden-size", "48", "--batch-tokens", "800", "--learning-rate", "0.015"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def two_workers():
    cluster = {"worker": [f"127.0.0.1:{free_port()}" for _ in range(2)]}
    return [{"TF_CONFIG": json.dumps({"cluster": cluster, "task": {"type": "worker", "index": n}})} for n in (0, 1)]


def command_line(command, *arguments):
    return [sys.executable, "-m", f"tfnmt.{command}", *map(str, arguments)]


def run(command, *arguments, **options):
    line = command_line(command, *arguments)
    return subprocess.run(line, capture_output=True, text=True, env=ENVIRONMENT, timeout=400, **options)


def call(command, *arguments):
    """In this process, which saves loading TensorFlow again. A user's mistake is raised as UserError."""
    importlib.import_module(f"tfnmt.{command}").main([str(argument) for argument in arguments])
