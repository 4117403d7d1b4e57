"""Starting, exporting, translating through each interface, and evaluating."""

import json
import re
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import polib

import tfnmt
from tfnmt.client.translator import Translator
from tfnmt.formats.entries import Pair
from tools.features.bench import Bench, Cases, Work, python
from tools.features.models import PLAIN, Models
from tools.load import ANSWERED, GrpcCaller, HttpCaller

LINES, ENTRIES = 200, 2000  # the usual sizes of a text and of a memory
ENTRIES_A_FILE, CALLERS = 20, 16
# Ways to dress a sentence. It is cut in the middle into `start` and `end`, and `number` is its line's.
SPANS = {
    "numbers": "{start} {number}.5 kg, -{number},250 and ${number}.95 {end}",
    "placeholders and tags": "%(user)s: <b>{start}</b> {{count}} %d {end}\\n",
    "names and codes": "{start} GitLab SITE_URL_{number} --force settings.py {end}",
    "Markdown": "- **{start}** [{end}](https://example.org/{number})",
    "reST": "{start} :ref:`{end} <anchor-{number}>`",
    "ICU plurals": "{{count, plural, one {{{start} # {end}}} other {{# {end}}}}}",
}


def cases(bench: Bench) -> Cases:
    models = Models(bench)
    for group in (commands, lines, memories, documents, requests, scoring):
        yield from group(bench, models)


def once(make: Callable[[], Work]) -> Callable[[int], Work | None]:
    """A case that has no size."""
    return lambda scale: make() if scale == 1 else None


def commands(bench: Bench, models: Models) -> Cases:
    def translate(count: int) -> Work:
        text = bench.write("in.txt", bench.sources(count))
        return python("-m", "tfnmt.translate", models.exported(), "--input", text)

    yield "`--help`", once(lambda: python("-m", "tfnmt.fit", "--help"))
    yield "A mistake in the arguments", once(lambda: python("-m", "tfnmt.fit", "--cell", "tree", status=2))
    yield "`import tensorflow` alone", once(lambda: python("-c", "import tensorflow"))
    yield "`export`", once(lambda: models.export(PLAIN))
    yield "`export` of an ensemble of two", once(lambda: models.export("two", bench.run.folder))
    yield "`translate` of one line", once(lambda: translate(1))
    yield "`translate` of 200 lines", lambda scale: translate(LINES * scale)


def lines(bench: Bench, models: Models) -> Cases:
    places: dict[str, Callable[[], str | Path]] = {
        "run": lambda: bench.run.folder,
        "SavedModel": models.exported,
        "gRPC": lambda: models.server.grpc_address,
        "ensemble of two": lambda: models.exported("two", bench.run.folder),
    }

    def exported() -> Translator:
        return models.loaded(models.exported())

    def calling(method: str, place: str, scale: int) -> Work:
        call = getattr(models.loaded(places[place]()), method)
        call(["A"])
        return partial(call, bench.sources(LINES * scale))

    def score(scale: int) -> Work:
        exported().score(["A"], ["B"])
        return partial(exported().score, *zip(*bench.pairs(LINES * scale), strict=True))

    def row(removed: str, scale: int) -> Work:
        text = re.sub(removed, "", " ".join(bench.sources(2000 * scale)))
        return partial(exported().translate, [text.encode()[: 9900 * scale].decode(errors="ignore")])

    def dressed(template: str, scale: int) -> Work:
        texts = []
        for number, words in enumerate(map(str.split, bench.sources(LINES // 4 * scale))):
            start, end = words[: len(words) // 2], words[len(words) // 2 :]
            texts.append(template.format(start=" ".join(start), end=" ".join(end), number=number))
        return partial(exported().translate, texts)

    def glossary(scale: int) -> Work:
        terms = {" ".join(source.split()[1:5]) or source: "Begriff" for source in bench.sources(2000 * scale)}
        translator = exported()

        def work() -> None:
            translator.use_glossary(terms)
            translator.translate(bench.sources(LINES))

        return work

    for place in places:
        yield f"200 lines from Python: {place}", partial(calling, "translate", place)
    for place in ("SavedModel", "gRPC"):
        yield f"200 lines with confidence: {place}", partial(calling, "drafts", place)
    yield "200 lines in detail", partial(calling, "detailed", "SavedModel")
    yield "Score 200 pairs", score
    yield "A paragraph of 9,900 bytes", partial(row, "^$")
    yield "The same without punctuation", partial(row, r"[^\w ]")
    for name, template in SPANS.items():
        yield f"50 lines with {name}", partial(dressed, template)
    yield "200 lines with a glossary of 2,000 terms", glossary


def release(bench: Bench, count: int) -> dict[str, list[Pair]]:
    """`count` pairs for each band, against a memory of the corpus's first pairs."""
    known = bench.pairs(count)
    close = [(f"{source.rpartition(' ')[0]} today.", target) for source, target in known]
    return {"known": known, "close": close, "new": bench.corpus[::-1][:count]}


def memories(bench: Bench, models: Models) -> Cases:
    @cache
    def with_memory(place: str) -> Translator:
        files = bench.aligned(10 * ENTRIES)
        if place == "built in":
            return models.loaded(models.exported("memory", "--memory", *files))
        translator = models.loaded(models.server.grpc_address if place == "gRPC" else models.exported())
        translator.use_memory(files)
        translator.translate(["A"])
        return translator

    def load(scale: int) -> Work:
        with_memory("SavedModel")  # the first memory in a process pays for tracing
        translator, files = models.loaded(models.exported()), bench.aligned(ENTRIES * scale)

        def work() -> None:
            translator.use_memory(files)
            translator.translate(["A"])

        return work

    def band(name: str, place: str, scale: int) -> Work:
        return partial(with_memory(place).translate, [source for source, _ in release(bench, LINES // 2 * scale)[name]])

    yield "Load a memory of 2,000 pairs", load
    yield (
        "`export` with a memory of 20,000 pairs",
        once(lambda: models.export("memory", "--memory", *bench.aligned(10 * ENTRIES))),
    )
    for name in ("known", "close", "new"):
        yield f"100 {name} lines, with a memory of 20,000", partial(band, name, "SavedModel")
    for place in ("built in", "gRPC"):
        yield f"100 close lines, with a memory of 20,000: {place}", partial(band, "close", place)


def write_tree(bench: Bench, name: str, pairs: list[Pair], blank: bool = False) -> Path:
    """A folder of PO files."""
    folder = bench.folder / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for start in range(0, len(pairs), ENTRIES_A_FILE):
        catalogue = polib.POFile()
        catalogue.metadata = {"Language": bench.run.languages[1] or "", "Content-Type": "text/plain; charset=UTF-8"}
        for number, (source, target) in enumerate(pairs[start : start + ENTRIES_A_FILE]):
            catalogue.append(polib.POEntry(msgctxt=str(number), msgid=source, msgstr="" if blank else target))
        catalogue.save(str(folder / f"{start}.po"))
    return folder


def mixed_release(bench: Bench, scale: int) -> list[Pair]:
    return [pair for pairs in release(bench, 40 * scale).values() for pair in pairs]


def documents(bench: Bench, models: Models) -> Cases:
    def translate(source: Path, output: Path, *options: Any) -> Work:
        shutil.rmtree(output, ignore_errors=True)
        return python("-m", "tfnmt.translate", models.exported(), "--input", source, "--output", output, *options)

    def folder(scale: int) -> Work:
        memory = write_tree(bench, "memory", bench.pairs(ENTRIES * scale))
        blank = write_tree(bench, "blank", mixed_release(bench, scale), blank=True)
        return translate(blank, bench.folder / "drafts", "--memory", memory)

    def messages(scale: int) -> Work:
        nested: dict[str, dict[str, str]] = {}
        for number, source in enumerate(bench.sources(LINES // 2 * scale)):
            nested.setdefault(f"page{number // ENTRIES_A_FILE}", {})[f"key{number}"] = source
        path = bench.write("messages.json", [json.dumps(nested, indent=2)])
        return translate(path, bench.folder / f"translated{scale}.json")

    yield "`translate` of 120 entries in 6 PO files, with a memory of 2,000 in 100", folder
    yield "`translate` of 100 JSON messages", messages


def requests(bench: Bench, models: Models) -> Cases:
    def libretranslate(call: HttpCaller, texts: list[str]) -> str:
        source, target = bench.run.languages
        return call.post("/translate", {"q": texts[0], "source": source, "target": target})

    def single_sentences(protocol: str, scale: int) -> Work:
        http = HttpCaller(models.server.http_port, PLAIN)
        callers: dict[str, Callable[[list[str]], str]] = {
            "gRPC": GrpcCaller(models.server.grpc_port, PLAIN),
            "REST": http,
            "LibreTranslate": partial(libretranslate, http),
        }

        def work() -> None:
            with ThreadPoolExecutor(CALLERS) as pool:
                outcomes = set(pool.map(callers[protocol], ([text] for text in bench.sources(LINES // 2 * scale))))
            if not all(outcome.startswith(ANSWERED) for outcome in outcomes):
                raise RuntimeError(", ".join(outcomes))

        return models.server.measured(work)

    for protocol in ("gRPC", "REST", "LibreTranslate"):
        yield f"100 requests from 16 callers: {protocol}", partial(single_sentences, protocol)


def scoring(bench: Bench, models: Models) -> Cases:
    def bleu(scale: int) -> Work:
        return partial(tfnmt.Bleu().update_state, *zip(*bench.pairs(2000 * scale), strict=True))

    def text_files(scale: int) -> Work:
        source, target = bench.aligned(1000 * scale)
        return python("-m", "tfnmt.evaluate", "--hypotheses", source, "--references", target)

    def report(scale: int) -> Work:
        memory = write_tree(bench, "memory", bench.pairs(ENTRIES * scale))
        test = write_tree(bench, "test", mixed_release(bench, scale))
        options = ["--memory", memory, "--test", test, "--report", bench.folder / "report.html"]
        return python("-m", "tfnmt.evaluate", "--model", models.exported(), *options)

    yield "The Keras metric on 2,000 pairs", bleu
    yield "`evaluate` on two files of 1,000 lines", text_files
    yield "`evaluate --report` on 120 entries in 6 files, with a memory of 2,000", report
