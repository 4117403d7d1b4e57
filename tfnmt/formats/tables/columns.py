"""Which two columns of a table hold the source and the target."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tfnmt.base.errors import UserError
from tfnmt.base.languages import likely_code
from tfnmt.formats.direction import Direction, agree
from tfnmt.formats.tables.headings import language_of, role_of
from tfnmt.formats.tables.rows import Row

MAX_TITLE_ROWS = 10
NOT_TEXT = re.compile(r"[-+#(]?\d([\d.,:/)-]|\s\d{3}|[eE][-+])*|\d{4}-\d\d-\d\d[ T].*|CC[- ]BY.*|https?://\S+")
ID_HEADING = re.compile(r".*id|n[or]\.?|number|index|key|#|序号|编号", re.IGNORECASE)
HAN = re.compile("[\u4e00-\u9fff]")


class Layout:
    """A table's header and text columns, judged from its first rows."""

    def __init__(self, path: Path, sample: list[Row], columns: Sequence[str], direction: Direction) -> None:
        self.path, self.direction = path, direction
        self.rows = [row for row in sample if sum(map(bool, row.cells)) > 1]
        if not self.rows:
            raise UserError(
                f"{path} has no row with two columns. Separate source and target with a tab (or a comma or "
                "semicolon, in a .csv file), or give aligned text as two files, source then target."
            )
        self.header = self.find_header([column for column in columns if not column.isdecimal()])
        self.headings = self.header.cells if self.header else []
        self.rows = [row for row in self.rows if not self.header or row.line > self.header.line]
        widths = Counter(len(row.cells) for row in self.rows)
        self.width = len(self.headings) or widths.most_common(1)[0][0]
        self.languages = [language_of(heading) for heading in self.headings] or [None] * self.width
        self.roles = [role_of(heading) for heading in self.headings]
        self.source, self.target = self.given(columns) if columns else self.by_language() or self.by_content()

    def find_header(self, names: list[str]) -> Row | None:
        first, *rest = self.rows
        if first.line == 0:
            return first
        for row in self.rows[:MAX_TITLE_ROWS]:
            if {name.strip().lower() for name in names} & {cell.lower() for cell in row.cells}:
                return row
            if {"source", "target"} <= set(map(role_of, row.cells)):
                return row
            # A code that the next rows repeat labels each sentence, not the column.
            cells = [cell for index, cell in enumerate(row.cells) if not self.is_constant(index)]
            codes = set(filter(None, map(language_of, cells)))
            # Further down, two short words such as "to" and "zu" are more likely a pair than a header.
            expected = ("en", self.direction.source.code, self.direction.target.code)
            if len(codes) > 1 and (row is first or any(agree(a, b) for a in codes for b in expected)):
                return row
        for index, cell in enumerate(first.cells):
            if rest and ID_HEADING.fullmatch(cell) and all(row.cell(index).isdecimal() for row in rest):
                return first
        return None

    def given(self, columns: Sequence[str]) -> tuple[int, int]:
        names = [heading.lower() for heading in self.headings]
        indices = []
        for column in columns:
            if column.isdecimal() and 1 <= int(column) <= self.width:
                indices.append(int(column) - 1)
            elif names.count(column.strip().lower()) == 1:
                indices.append(names.index(column.strip().lower()))
            else:
                raise self.unclear(f"has no single column {column!r}")
        if len(indices) != 2 or indices[0] == indices[1]:
            raise self.unclear(f"needs two different columns, got {' '.join(columns)}")
        source, target = indices
        self.direction.record(self.path, self.languages[source], self.languages[target])
        return source, target

    def by_language(self) -> tuple[int, int] | None:
        codes = {i: code for i, code in enumerate(self.languages) if code and self.holds_text(i)}
        # "id" and "no" are languages too, but beside other texts they head a key.
        keys = {"id", "no"} - {self.direction.source.code, self.direction.target.code}
        if len(codes) > 2 or {"source", "target"} <= set(self.roles):
            codes = {index: code for index, code in codes.items() if code not in keys}
        if len(codes) < 2:
            return None
        original = codes.get(self.with_role("source"), next(iter(codes.values())))
        picked = self.direction.choose(self.path, codes.values(), original)
        sources, targets = ([index for index in codes if codes[index] in side] for side in picked)
        if len(sources) > 1 or len(targets) > 1:
            raise self.unclear("has several columns in one language")
        return sources[0], targets[0]

    def by_content(self) -> tuple[int, int]:
        texts = [self.with_role("source"), self.with_role("target")]
        if -1 in texts:
            texts = [index for index in range(self.width) if self.holds_text(index)]
            texts.sort(key=lambda index: index == self.with_role("target"))
        if len(texts) != 2:
            raise self.unclear("does not have exactly two columns of text")
        source, target = texts
        if self.with_role("source language") == -1 and self.looks_swapped(source, target):
            raise self.unclear("has its Chinese on the other side from the one asked for")
        return source, target

    def with_role(self, role: str) -> int:
        return self.roles.index(role) if self.roles.count(role) == 1 else -1

    def is_constant(self, index: int) -> bool:
        return len(self.rows) > 1 and all(row.cell(index) == self.rows[0].cell(index) for row in self.rows)

    def holds_text(self, index: int) -> bool:
        """Whether a column is more than ids, dates, credits or a repeated language code."""
        cells = [cell for row in self.rows if (cell := row.cell(index))]
        if cells and self.is_constant(index) and likely_code(cells[0]):
            return False
        return not self.rows or sum(not NOT_TEXT.fullmatch(cell) for cell in cells) > len(cells) / 2

    def looks_swapped(self, source: int, target: int) -> bool:
        for side, own, other in (
            (self.direction.source, source, target),
            (self.direction.target, target, source),
        ):
            here, there = (sum(bool(HAN.search(row.cell(i))) for row in self.rows) for i in (own, other))
            if agree(side.code, "zh") and here < len(self.rows) / 2 < there:
                return True
        return False

    def unclear(self, problem: str) -> UserError:
        shown = [*filter(None, [self.header]), *self.rows[:1]]
        listing = "".join(
            f"\n  {index + 1}: {'  '.join(repr(row.cell(index)[:40]) for row in shown)}"
            for index in range(min(self.width, 20))
        )
        return UserError(
            f"{self.path} {problem}. Name the source and the target with --columns, by number or heading. "
            f"Its columns are:{listing}"
        )
