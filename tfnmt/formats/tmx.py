"""Pairs from TMX 1.1 to 1.4, in bounded memory."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

from tfnmt.base.errors import UserError
from tfnmt.base.languages import parse
from tfnmt.formats.direction import Direction
from tfnmt.formats.entries import Entry, Skipped, entry
from tfnmt.formats.lines import open_bytes
from tfnmt.formats.xml.inline import flatten_pair
from tfnmt.formats.xml.parsing import Element, finished_elements, first_attribute, local_name

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def header_and_units(path: Path) -> Iterator[Element]:
    with open_bytes(path) as stream:
        for element in finished_elements(path, stream, "tmx"):
            if local_name(element) in ("header", "tu"):
                yield element
                while element.getprevious() is not None:
                    del element.getparent()[0]


def segments(path: Path, unit: Element) -> Iterator[tuple[str, Element]]:
    for variant in unit.iterchildren("{*}tuv"):
        written = first_attribute(variant, XML_LANG, "lang") or ""
        if not (code := parse(written)):
            raise UserError(
                f"{path}, line {variant.sourceline}, has {written!r} for a language. "
                "Give the <tuv> an xml:lang such as en or zh-CN."
            )
        for segment in variant.iterchildren("{*}seg"):
            yield code, segment


def read_tmx(path: Path, direction: Direction) -> Iterator[Entry]:
    # A first pass finds the languages, since a second kind of Chinese may appear in the last unit.
    codes: set[str] = set()
    original = None
    for element in header_and_units(path):
        original = original or parse(element.get("srclang", ""))
        codes.update(code for code, _ in segments(path, element))
    if not codes:
        return
    source_codes, target_codes = direction.choose(path, sorted(codes), original)
    for unit in header_and_units(path):
        if local_name(unit) == "header":
            continue
        variants = list(segments(path, unit))
        sources = [segment for code, segment in variants if code in source_codes]
        targets = [segment for code, segment in variants if code in target_codes]
        if not (sources and targets):
            yield Skipped.ONE_LANGUAGE
        for source, target in product(sources, targets):
            yield entry(path, *flatten_pair(source, target), context=unit.get("tuid", ""))
