"""Pairs from TSV, CSV and JSON Lines."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from tfnmt.base.languages import parse
from tfnmt.formats.direction import Direction
from tfnmt.formats.entries import Entry, Skipped, entry
from tfnmt.formats.tables.columns import Layout
from tfnmt.formats.tables.rows import SAMPLE_ROWS, read_rows


def read_table(path: Path, direction: Direction, columns: Sequence[str], encoding: str) -> Iterator[tuple[int, Entry]]:
    """Each row's line number and entry."""
    rows = read_rows(path, encoding)
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        return
    layout = Layout(path, sample, columns, direction)
    language_columns = [layout.with_role("source language"), layout.with_role("target language")]
    is_reversed = bool(columns) and layout.source == layout.with_role("target")
    for row in chain(sample, rows):
        if layout.header and row.line < layout.header.line:
            yield row.line, Skipped.TITLE
        elif any(row.cells[layout.width :]):  # a stray separator has shifted the text
            yield row.line, Skipped.RAGGED
        elif row.cells != layout.headings:  # files joined with cat repeat their header
            swapped = False
            if -1 not in language_columns:
                codes = [parse(row.cell(index)) for index in language_columns]
                swapped = direction.orient(path, *(codes[::-1] if is_reversed else codes))
            yield row.line, entry(path, row.cell(layout.source), row.cell(layout.target), swapped=swapped)
