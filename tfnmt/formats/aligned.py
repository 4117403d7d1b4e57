"""Pairs from two text files whose lines correspond."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from tfnmt.base.errors import UserError
from tfnmt.base.languages import likely_code
from tfnmt.formats.direction import Direction
from tfnmt.formats.entries import Entry, pair
from tfnmt.formats.lines import read_lines


def language_in_name(path: Path) -> str | None:
    """The language of train.en, train.de.gz or news.deu.txt."""
    name = path.name.lower().removesuffix(".gz").removesuffix(".txt")
    return likely_code(name.rpartition(".")[2]) if "." in name else None


def read_aligned(source_path: Path, target_path: Path, direction: Direction, encoding: str) -> Iterator[Entry]:
    if source_path.resolve() == target_path.resolve():
        raise UserError(f"{source_path} is given as both source and target. Give its translation second.")
    codes = language_in_name(source_path), language_in_name(target_path)
    if all(codes) and codes[0] != codes[1] and codes != ("sl", "tl"):  # "source language", not Slovene
        direction.record(source_path, *codes)
    source_count = target_count = 0
    for source, target in zip_longest(read_lines(source_path, encoding), read_lines(target_path, encoding)):
        source_count += source is not None
        target_count += target is not None
        if source is not None and target is not None:
            yield pair(source, target)
    if source_count != target_count:
        raise UserError(
            f"{source_path} has {source_count} lines but {target_path} has {target_count}. "
            "Give each source line exactly one translation."
        )
