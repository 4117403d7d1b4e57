"""The run as each interface has it: exported, loaded and served. Each is made when a case first needs it."""

import subprocess
import sys
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import tfnmt
from tfnmt.client.translator import Translator
from tools.features.bench import Bench, Work, megabytes, python, reset_peak

PLAIN = "plain"


class Server(NamedTuple):
    process: int
    grpc_address: str
    grpc_port: int
    http_port: int

    def measured(self, work: Work) -> Work:
        """`work`, returning the server's peak memory in MB."""

        def watched() -> int:
            reset_peak(self.process)
            work()
            return megabytes("VmHWM", self.process)

        return watched


class Models:
    def __init__(self, bench: Bench) -> None:
        self.bench, self.folder = bench, bench.folder / "exports"
        self.opened: dict[str, Translator] = {}

    def export(self, name: str, *options: Any) -> Work:
        """`options` may begin with more runs."""
        place = ["--name", name, "--export-dir", self.folder, "--force"]
        return python("-m", "tfnmt.export", self.bench.run.folder, *options, *place)

    def exported(self, name: str = PLAIN, *options: Any) -> Path:
        if not (self.folder / name).exists():
            self.export(name, *options)()
        return self.folder / name

    def loaded(self, model: str | Path) -> Translator:
        """A new Translator, with no glossary or memory of its own, of a model that has been called already."""
        if str(model) not in self.opened:
            translator = self.opened[str(model)] = tfnmt.load(model)
            translator.translate(["A"])
            translator.drafts(["A"])
        translator = self.opened[str(model)]
        return Translator(translator.model, translator.languages)

    @cached_property
    def server(self) -> Server:
        line = [sys.executable, "-m", "tfnmt.serve", str(self.exported()), "--port", "0", "--http-port", "0"]
        process = self.bench.cleanup.enter_context(subprocess.Popen(line, stdout=subprocess.PIPE, text=True))
        self.bench.cleanup.callback(process.terminate)
        assert process.stdout
        addresses = [process.stdout.readline().strip() for _ in range(2)]
        grpc_port, http_port = (int(address.split(":")[2].partition("/")[0]) for address in addresses)
        return Server(process.pid, addresses[0], grpc_port, http_port)
