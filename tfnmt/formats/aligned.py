"""Pairs from two text files whose lines correspond."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from tfnmt.base.errors import UserError
from tfnmt.formats.entries import Entry, entry
from tfnmt.formats.lines import read_lines


def read_aligned(source_path: Path, target_path: Path, encoding: str) -> Iterator[Entry]:
    """Blank lines after the end of the shorter file are the editor's, and do not count."""
    source_count = target_count = 0
    has_surplus = False
    for source, target in zip_longest(read_lines(source_path, encoding), read_lines(target_path, encoding)):
        source_count += source is not None
        target_count += target is not None
        if source is not None and target is not None:
            yield entry(target_path, source, target)
        elif (source or target or "").strip():
            has_surplus = True
    if has_surplus:
        raise UserError(
            f"{source_path} has {source_count} lines but {target_path} has {target_count}. "
            "Give each source line exactly one translation."
        )
