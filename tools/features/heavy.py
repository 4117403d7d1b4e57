"""Inputs that are within the limits, but on which careless code takes quadratic time or memory."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tfnmt.client.translator import Translator
from tfnmt.inference.contract import plain_inputs
from tools.features.bench import Bench, Cases, Work
from tools.features.models import PLAIN, Models
from tools.load import GrpcCaller, repeated

ROW_BYTES = 9990
GRPC_REPLY_BYTES = 4 << 20  # what a client accepts by default
UNITS = {
    "`* `": "* ",
    "emoji": "😀",
    "Russian": "привет мир ",
    "`a1+`": "a1+",
    "`:a1`": ":a1",
    "combining marks": "\u0301",
    "digits": "1 ",
    "open brackets": "[a](",
    "open braces": "{a, plural, one {",
    "tags": "<b>a",
    "backticks": "a`",
}
TERMS = {"a": "b", "dog": "Tier"}


def cases(bench: Bench) -> Cases:
    models = Models(bench)

    def plain() -> Translator:
        return models.loaded(models.exported())

    def with_glossary(built_in: bool) -> Translator:
        if built_in:
            terms = bench.write("terms.csv", map(",".join, TERMS.items()))
            return models.loaded(models.exported("glossary", "--glossary", terms))
        translator = plain()
        translator.use_glossary(TERMS)
        translator.translate(["A"])
        return translator

    def with_memory() -> Translator:
        translator = plain()
        translator.use_memory(bench.aligned(2000))
        translator.translate(["A"])
        return translator

    def row(translator: Translator, unit: str, size: int) -> Work:
        return partial(translator.translate, [repeated(unit, size)])

    def hits(built_in: bool, scale: int) -> Work:
        texts = [f"Line {number}: " + "dog and " * 50 for number in range(50 * scale)]
        return partial(with_glossary(built_in).translate, texts)

    def padded(rows: int, scale: int) -> Work:
        """Straight to the signature, as when a server merges callers."""
        model = plain().model
        inputs = plain_inputs("detailed", [repeated(" ".join(bench.sources(100)), 260 * scale)] + ["Hi"] * (rows - 1))
        model.predict("detailed", plain_inputs("detailed", ["Hi"]))

        def work() -> None:
            if (size := model.predict("detailed", inputs)["attention"][-2:].nbytes) > GRPC_REPLY_BYTES:
                raise RuntimeError(f"a caller with two short rows gets {size:,} bytes")

        return work

    def after_expiry(scale: int) -> Work:
        call = GrpcCaller(models.server.grpc_port, PLAIN)
        rows = [repeated(" ".join(bench.sources(300)), 1500 * scale)] * 64

        def work() -> None:
            with ThreadPoolExecutor(2) as pool:
                list(pool.map(partial(call, seconds=1), [rows, rows]))
            call(bench.sources(200))

        return models.server.measured(work)

    for name, unit in UNITS.items():
        yield f"A row of 10 KB: {name}", lambda scale, unit=unit: row(plain(), unit, ROW_BYTES * scale)  # type: ignore[misc]
    # The client's marks round each term count towards the limit on a row.
    yield "A row of 2 KB with a glossary: `a.`", lambda scale: row(with_glossary(False), "a.", 2000 * scale)
    yield (
        "A row of 10 KB with a built-in glossary: `a.`",
        lambda scale: row(with_glossary(True), "a.", ROW_BYTES * scale),
    )
    yield "A row of 10 KB with a memory: `a man `", lambda scale: row(with_memory(), "a man ", ROW_BYTES * scale)
    yield "A glossary with 2,500 hits, in the client", partial(hits, False)
    yield "A glossary with 2,500 hits, built in", partial(hits, True)
    for rows in (3, 256):
        yield f"`detailed` on {rows} rows: one of 260 bytes, and `Hi`", partial(padded, rows)
    yield "Two requests of 96 KB that expire after 1 s, and then 200 lines", after_expiry
