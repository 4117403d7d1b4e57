"""Which two columns of a table hold the source and the target. Where that is in doubt, the user is asked."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tfnmt.base.errors import UserError
from tfnmt.base.languages import likely_code
from tfnmt.base.writing_systems import UNSPACED
from tfnmt.formats.direction import Direction, agree
from tfnmt.formats.tables.headings import language_of, role_of
from tfnmt.formats.tables.rows import Row

MAX_TITLE_ROWS = 10
NOT_TEXT = re.compile(r"[-+#(]?\d([\d.,:/)-]|\s\d{3}|[eE][-+])*|\d{4}-\d\d-\d\d[ T].*|CC[- ]BY.*|https?://\S+")
ID_HEADING = re.compile(r".*id|n[or]\.?|number|index|key|#|序号|编号", re.IGNORECASE)
WORDS_AND_CODES = {"am", "an", "as", "be", "he", "hi", "id", "is", "it", "my", "no", "or", "so", "to"}


class Layout:
    """A table's header and text columns, judged from its first rows."""

    def __init__(self, path: Path, sample: list[Row], columns: Sequence[str], direction: Direction) -> None:
        self.path, self.direction, self.columns = path, direction, columns
        self.rows = [row for row in sample if sum(map(bool, row.cells)) > 1]
        if not self.rows:
            raise UserError(
                f"{path} has no row with two columns. Separate source and target with a tab (or a comma or "
                "semicolon, in a .csv file), or give aligned text as two files, source then target."
            )
        self.header = self.find_header()
        self.headings = self.header.cells if self.header else []
        self.rows = [row for row in self.rows if not self.header or row.line > self.header.line]
        self.width = len(self.headings) or Counter(len(row.cells) for row in self.rows).most_common(1)[0][0]
        self.languages = [language_of(heading) for heading in self.headings] or [None] * self.width
        self.roles = [role_of(heading) for heading in self.headings]
        self.source, self.target = (
            self.given() if columns else self.by_language() or self.by_role() or self.by_content()
        )

    def find_header(self) -> Row | None:
        first, *rest = self.rows
        if first.line == 0:  # the keys of JSON Lines
            return first
        names = {column.strip().lower() for column in self.columns if not column.isdecimal()}
        for number, row in enumerate(self.rows[:MAX_TITLE_ROWS]):
            if names & {cell.lower() for cell in row.cells}:
                return row
            if not self.names_two_columns(row):
                continue
            # A title has less text than the header. A row with as much may be a pair, and this one another.
            if all(texts_in(above) < texts_in(row) for above in self.rows[:number]):
                return row
            if not self.columns:
                raise self.in_doubt(row, "headings below a title", "remove the rows above it")
        for index, cell in enumerate(first.cells):
            if rest and ID_HEADING.fullmatch(cell) and all(row.cell(index).isdecimal() for row in rest):
                return first
        return None

    def names_two_columns(self, row: Row) -> bool:
        """Whether two cells name different languages or roles."""
        # A code that the next rows repeat labels each sentence, not the column.
        cells = [cell for index, cell in enumerate(row.cells) if not self.is_constant(index)]
        roles = set(map(role_of, cells)) & {"source", "target"}
        codes = {code: cell for cell in cells if (code := language_of(cell))}
        expected = ("en", self.direction.source.code, self.direction.target.code)
        is_expected = any(agree(code, wanted) for code in codes for wanted in expected)
        if len(roles) == 2:
            return True
        if len(codes) + any(role_of(cell) in roles and not language_of(cell) for cell in cells) < 2:
            return False
        if is_expected or row is not self.rows[0]:
            return is_expected
        if not WORDS_AND_CODES.intersection(cell.lower() for cell in codes.values()) or len(codes) > 2:
            return True
        if self.columns or any(expected[1:]):  # "it" and "es", in a table from English into German
            return False
        raise self.in_doubt(row, "the codes of its languages", "give them as --source-lang and --target-lang")

    def given(self) -> tuple[int, int]:
        names = [heading.lower() for heading in self.headings]
        indices = []
        for column in self.columns:
            if column.isdecimal() and 1 <= int(column) <= self.width:
                indices.append(int(column) - 1)
            elif names.count(column.strip().lower()) == 1:
                indices.append(names.index(column.strip().lower()))
            else:
                raise self.unclear(f"has no single column {column!r}")
        if len(indices) != 2 or indices[0] == indices[1]:
            raise self.unclear(f"needs two different columns, got {' '.join(self.columns)}")
        source, target = indices
        self.direction.record(self.path, self.languages[source], self.languages[target])
        return source, target

    def language_columns(self) -> dict[int, str]:
        codes = {index: code for index, code in enumerate(self.languages) if code and self.holds_text(index)}
        # "id" and "no" are languages too, but beside other texts they head a key.
        keys = {"id", "no"} - {self.direction.source.code, self.direction.target.code}
        if len(codes) + len({"source", "target"} & set(self.roles)) > 2 or len(codes) == 1:
            codes = {index: code for index, code in codes.items() if code not in keys}
        return codes

    def by_language(self) -> tuple[int, int] | None:
        codes = self.language_columns()
        if len(codes) < 2:
            return None
        original = codes.get(self.with_role("source"), next(iter(codes.values())))
        sides = self.direction.source, self.direction.target
        picked = self.direction.choose(self.path, codes.values(), original)
        chosen = [side.only(self.path, found) for side, found in zip(sides, picked, strict=True)]
        sources, targets = ([index for index in codes if codes[index] == code] for code in chosen)
        if len(sources) > 1 or len(targets) > 1:
            raise self.unclear("has several columns in one language")
        return sources[0], targets[0]

    def by_role(self) -> tuple[int, int] | None:
        """Source and target, or one of those and a language, as in "Term" and "German"."""
        named = [self.with_role("source"), self.with_role("target")]
        if named.count(-1) == 1:
            named[named.index(-1)] = next((index for index in self.language_columns() if index not in named), -1)
        if -1 in named:
            return None
        source, target = named
        if self.direction.orient(self.path, self.languages[source], self.languages[target]):
            source, target = target, source
        return self.checked(source, target)

    def by_content(self) -> tuple[int, int]:
        texts = [index for index in range(self.width) if self.holds_text(index)]
        texts.sort(key=lambda index: index == self.with_role("target"))
        if len(texts) != 2:
            raise self.unclear("does not have exactly two columns of text")
        source, target = texts
        # Of a header such as "Deutsch" and "Begriff" only half is understood, but that half may show the order.
        first = self.header or self.rows[0]
        if self.direction.is_backward(language_of(first.cell(source)), language_of(first.cell(target))):
            raise self.unclear("seems to have its languages the other way round")
        return self.checked(source, target)

    def checked(self, source: int, target: int) -> tuple[int, int]:
        """Refuse columns whose Chinese is on the wrong side, unless each row states its languages."""
        counts = [sum(bool(UNSPACED.search(row.cell(index))) for row in self.rows) for index in (source, target)]
        for side, (own, other) in ((self.direction.source, counts), (self.direction.target, counts[::-1])):
            if agree(side.code, "zh") and own < len(self.rows) / 2 < other and self.with_role("source language") == -1:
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

    def in_doubt(self, row: Row, reading: str, remedy: str) -> UserError:
        return UserError(
            f"{self.path}, line {row.line}, could be a pair or {reading}: {', '.join(map(repr, row.cells[:6]))}. "
            f"If it is a pair, give the columns' numbers, as in --columns 1 2. If not, {remedy}."
        )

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


def texts_in(row: Row) -> int:
    return sum(bool(cell) and not NOT_TEXT.fullmatch(cell) for cell in row.cells)
