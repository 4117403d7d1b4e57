"""TSV, CSV and JSON Lines as rows of cells."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from tfnmt.base.errors import UserError
from tfnmt.formats.lines import MAX_LINE_CHARACTERS, read_lines, wrong_line_ends
from tfnmt.formats.names import Format, format_of, format_suffix

SAMPLE_ROWS = 200
SEPARATORS = "\t,;|"
ENTITY = re.compile(r"&#?\w+;")
# A cell as a spreadsheet writes it: with no quotation mark, or in quotes, with those inside it doubled.
SPREADSHEET_CELL = r'(?:"(?:[^"]|"")*+"|[^"\t\n]*+)'
SPREADSHEET_ROW = re.compile(rf"{SPREADSHEET_CELL}(?:\t{SPREADSHEET_CELL})*+")
HIDDEN_CR = "\udc0d"  # the csv module ends a row at a lone CR; no decoded line holds this character
DECODER = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


def read_rows(path: Path, encoding: str) -> Iterator[Row]:
    """Every row that is not empty. The keys of JSON Lines come first, as a header on line 0."""
    if format_of(path) in (Format.JSON, Format.JSON_LINES):
        rows = json_rows(path, read_lines(path, encoding))
    else:
        rows = separated_rows(path, encoding)
    for line, cells in rows:
        if any(stripped := [cell.strip() for cell in cells]):
            yield Row(line, stripped)


def is_tab_separated(path: Path, encoding: str) -> bool:
    """Whether most lines have a tab. A few tabs in a one-language file are text."""
    lines = [line for line in islice(read_lines(path, encoding), SAMPLE_ROWS) if line.strip()]
    return sum("\t" in line.strip() for line in lines) > len(lines) / 2


def separated_rows(path: Path, encoding: str) -> Iterator[Row]:
    held = None if path.is_file() else list(read_lines(path, encoding))  # a pipe cannot be read twice
    lines = read_lines(path, encoding) if held is None else iter(held)
    sample = list(islice(lines, SAMPLE_ROWS))
    if len(sample) == 1 and re.search(f"[{SEPARATORS}][^{SEPARATORS}\r]*\r[^\r]*[{SEPARATORS}]", sample[0]):
        raise wrong_line_ends(path)
    if sample and re.fullmatch("sep=.", sample[0]):  # a hint for Excel
        return quoted_rows(path, chain([""], sample[1:], lines), sample[0][-1])
    if format_suffix(path) == ".csv":
        return quoted_rows(path, chain(sample, lines), separator_of(path, sample))
    if has_spreadsheet_quotes(read_lines(path, encoding) if held is None else held):
        return quoted_rows(path, chain(sample, lines), "\t")
    return (Row(number, line.split("\t")) for number, line in enumerate(chain(sample, lines), 1))


def has_spreadsheet_quotes(lines: Iterable[str]) -> bool:
    """Whether a TSV has quotation marks, and every one is where a spreadsheet would put it. If not, all are text."""
    has_quotes, row, is_open, size = False, list[str](), False, 0
    for line in lines:
        if not is_open and '"' not in line:
            continue
        row.append(line)
        is_open, size = is_open ^ (line.count('"') % 2 == 1), size + len(line) + 1
        if is_open and size < MAX_LINE_CHARACTERS:
            continue
        # Lines that are each a whole row share a quotation; they are not one cell.
        are_rows = len(row) > 1 and {part.count("\t") for part in row} == {row[0].count("\t")} != {0}
        if not SPREADSHEET_ROW.fullmatch("\n".join(row)) or (are_rows and "\t" in row[0].rpartition('"')[2]):
            return False
        has_quotes, row, size = True, [], 0
    return has_quotes and not is_open


def quoted_rows(path: Path, lines: Iterable[str], separator: str) -> Iterator[Row]:
    reader, start = csv_reader(lines, separator), 1
    try:
        for cells in reader:
            yield Row(start, [cell.replace(HIDDEN_CR, "\r") for cell in cells])
            start = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}, line {start}, has a quotation mark out of place ({error}). Put the whole cell in "
            "quotes and double those inside it, or use a .tsv file, where quotes may be text."
        ) from None


def csv_reader(lines: Iterable[str], separator: str) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    text = (line.replace("\r", HIDDEN_CR) + "\n" for line in lines)
    return csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)


def separator_of(path: Path, sample: list[str]) -> str:
    """The separator that cuts most rows alike. Of two that tie, the one that a space follows is punctuation."""
    lines = [ENTITY.sub("_", line) for line in sample]

    def merit(separator: str) -> tuple[int, bool, bool]:
        widths = Counter[int]()
        with suppress(csv.Error):  # the rows after a misplaced quote do not count
            for cells in csv_reader(lines, separator):
                widths[len(cells)] += len(cells) > 1
        is_punctuation = any(f"{separator} " in re.sub(r'"[^"]*"', '""', line) for line in lines)
        return max(widths.values(), default=0), separator == "\t", not is_punctuation

    merits = {separator: merit(separator) for separator in SEPARATORS}
    best, second = sorted(merits, key=merits.__getitem__, reverse=True)[:2]
    if merits[best][0] == 0:
        return ","
    if merits[best] == merits[second]:
        raise UserError(
            f"Either {best!r} or {second!r} could separate the columns of {path}. "
            f"Say which with a first line of sep={best} or sep={second}"
        )
    return best


def json_rows(path: Path, lines: Iterator[str]) -> Iterator[Row]:
    records = ((number, json_record(path, number, line)) for number, line in enumerate(lines, 1) if line.strip())
    sample = list(islice(records, SAMPLE_ROWS))
    fullest_first = sorted((record for _, record in sample), key=len, reverse=True)
    keys = list(dict.fromkeys(chain.from_iterable(fullest_first)))
    yield Row(0, keys)
    for number, record in chain(sample, records):
        values = (record.get(key) for key in keys)
        yield Row(number, [value if isinstance(value, str) else "" for value in values])


def json_record(path: Path, number: int, line: str) -> dict[str, Any]:
    try:
        record = DECODER.decode(line)
        if "\\u" in line:  # an escape can spell half a character
            json.dumps(record, ensure_ascii=False).encode()
    except ValueError, RecursionError:
        record = None
    if not isinstance(record, dict):
        raise UserError(
            f"{path}, line {number}, is not a valid JSON object. JSON Lines has one on each line, "
            'such as {"en": "Hello", "de": "Hallo"}.'
        )
    nested = record.get("translation")
    return nested if isinstance(nested, dict) else record
