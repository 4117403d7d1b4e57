"""Each file format, read as a corpus, and PO and XLIFF filled by a model that takes no time."""

import json
from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path

from tfnmt.formats.pairs import read_pairs
from tfnmt.inference.results import Draft
from tfnmt.pretranslation.document import Options
from tfnmt.pretranslation.files import fill_file
from tools.features.bench import Bench, Cases, Work

LANGUAGES = {"source_lang": "en", "target_lang": "de"}
quote = partial(json.dumps, ensure_ascii=False)

# The head, one pair, and the foot of each.
FORMATS: dict[str, tuple[str, Callable[[int, str, str], str], str]] = {
    "tsv": ("en\tde", lambda _, *pair: "\t".join(" ".join(side.split()) for side in pair), ""),
    "csv": ("en,de", lambda _, *pair: ",".join('"' + side.replace('"', '""') + '"' for side in pair), ""),
    "jsonl": ("", lambda _, source, target: quote({"en": source, "de": target}), ""),
    "tmx": (
        '<tmx version="1.4"><header srclang="en"/><body>',
        lambda _, source, target: (
            f'<tu><tuv xml:lang="en"><seg>{escape(source)}</seg></tuv>'
            f'<tuv xml:lang="de"><seg>{escape(target)}</seg></tuv></tu>'
        ),
        "</body></tmx>",
    ),
    "xliff": (
        '<xliff version="1.2"><file source-language="en" target-language="de"><body>',
        lambda number, source, target: (
            f'<trans-unit id="{number}"><source>{escape(source)}</source><target>{escape(target)}</target></trans-unit>'
        ),
        "</body></file></xliff>",
    ),
    "po": (
        'msgid ""\nmsgstr "Language: de\\nContent-Type: text/plain; charset=UTF-8\\n"\n',
        lambda number, source, target: f'msgctxt "{number}"\nmsgid {quote(source)}\nmsgstr {quote(target)}\n',
        "",
    ),
}


def copies(texts: list[str], contexts: list[str], forms: list[int | None]) -> list[Draft]:
    return [Draft(text, 0.5, None, "new") for text in texts]


def cases(bench: Bench) -> Cases:
    def write(suffix: str, count: int, blank: bool = False) -> Path:
        head, entry, foot = FORMATS[suffix]
        entries = (entry(n, source, "" if blank else target) for n, (source, target) in enumerate(bench.pairs(count)))
        return bench.write(f"corpus.{suffix}", [head, *entries, foot])

    def read(suffix: str, scale: int) -> Work:
        return partial(read_pairs, [write(suffix, 5000 * scale)], **LANGUAGES)

    def fill(suffix: str, scale: int) -> Work:
        blank = write(suffix, 2000 * scale, blank=True)
        return partial(fill_file, blank, bench.folder / f"filled.{suffix}", copies, Options())

    yield "Read 5,000 pairs: aligned text", lambda scale: partial(read_pairs, bench.aligned(5000 * scale))
    for suffix in FORMATS:
        yield f"Read 5,000 pairs: {suffix}", partial(read, suffix)
    for suffix in ("po", "xliff"):
        yield f"Fill 2,000 entries, less the model: {suffix}", partial(fill, suffix)
