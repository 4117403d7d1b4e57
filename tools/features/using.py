"""Starting, exporting, translating through each interface, and evaluating."""

import re
import subprocess
import sys
from functools import cache, partial
from pathlib import Path

import tfnmt
from tfnmt.client.translator import Translator
from tools.features.bench import Bench, Cases, Work, python


def cases(bench: Bench) -> Cases:
    def export(name: str, members: int) -> Work:
        runs = [bench.run.folder] * members
        return python("-m", "tfnmt.export", *runs, "--name", name, "--export-dir", bench.folder / "exports")

    def exported(name: str = "one", members: int = 1) -> Path:
        if not (bench.folder / "exports" / name).exists():
            export(name, members)()
        return bench.folder / "exports" / name

    def served() -> str:
        line = [sys.executable, "-m", "tfnmt.serve", str(exported()), "--port", "0"]
        server = bench.cleanup.enter_context(subprocess.Popen(line, stdout=subprocess.PIPE, text=True))
        bench.cleanup.callback(server.terminate)
        return server.stdout.readline().strip()  # type: ignore[union-attr]

    places = {"run": lambda: bench.run.folder, "SavedModel": exported, "gRPC": served}

    @cache
    def loaded(name: str) -> Translator:
        translator = tfnmt.load(places.get(name, partial(exported, "two", 2))())
        translator.translate(["A"])
        return translator

    def lines(name: str, scale: int) -> Work:
        return partial(loaded(name).translate, bench.sources(200 * scale))

    def row(pattern: str, scale: int) -> Work:
        text = re.sub(pattern, "", " ".join(bench.sources(2000 * scale)))
        return partial(loaded("SavedModel").translate, [text.encode()[: 9900 * scale].decode(errors="ignore")])

    def glossary(scale: int) -> Work:
        terms = {" ".join(source.split()[1:5]) or source: "Begriff" for source in bench.sources(2000 * scale)}
        translator = Translator(loaded("SavedModel").model)

        def work() -> None:
            translator.use_glossary(terms)
            translator.translate(bench.sources(200))

        return work

    def command(count: int) -> Work:
        return python("-m", "tfnmt.translate", exported(), "--input", bench.write("in.txt", bench.sources(count)))

    def report(scale: int) -> Work:
        source, target = bench.aligned(200 * scale)
        files = ["--source", source, "--references", target, "--report", bench.folder / "report.html"]
        return python("-m", "tfnmt.evaluate", "--model", exported(), *files)

    def bleu(scale: int) -> Work:
        return partial(tfnmt.Bleu().update_state, *zip(*bench.pairs(2000 * scale), strict=True))

    once = {
        "`--help`": lambda: python("-m", "tfnmt.fit", "--help"),
        "A mistake in the arguments": lambda: python("-m", "tfnmt.fit", "--cell", "tree", status=2),
        "`import tensorflow` alone": lambda: python("-c", "import tensorflow"),
        "`export`": lambda: export("one", 1),
        "`export` of an ensemble of two": lambda: export("two", 2),
        "`translate` of one line": lambda: command(1),
    }
    for name, make in once.items():
        yield name, lambda scale, make=make: make() if scale == 1 else None  # type: ignore[misc]
    yield "`translate` of 200 lines", lambda scale: command(200 * scale)
    for name in (*places, "ensemble of two"):
        yield f"200 lines from Python: {name}", partial(lines, name)
    yield "200 lines in detail", lambda scale: partial(loaded("SavedModel").detailed, bench.sources(200 * scale))
    yield (
        "Score 200 pairs",
        lambda scale: partial(loaded("SavedModel").score, *zip(*bench.pairs(200 * scale), strict=True)),
    )
    yield "A paragraph of 9,900 bytes", partial(row, "^$")
    yield "The same without punctuation", partial(row, r"[^\w ]")
    yield "200 lines with a glossary of 2,000 terms", glossary
    yield "BLEU of 2,000 pairs", bleu
    yield "`evaluate --report` on 200 lines", report
