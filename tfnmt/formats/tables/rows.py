"""TSV, CSV and JSON Lines as rows of cells."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from tfnmt.base.errors import UserError
from tfnmt.formats.lines import MAX_LINE_CHARACTERS, read_lines, wrong_line_ends
from tfnmt.formats.names import format_suffix

SAMPLE_ROWS = 200
JSON_SUFFIXES = {".jsonl", ".ndjson", ".json"}
TABLE_SUFFIXES = {".csv", ".tsv", ".tab", *JSON_SUFFIXES}
SEPARATORS = "\t;|,"  # the rarest in prose first, since it wins a tie
QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')
HIDDEN_CR = "\udc0d"  # the csv module ends a row at a lone CR; no decoded line holds this character


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


def read_rows(path: Path, encoding: str) -> Iterator[Row]:
    """Every row that is not empty. The keys of JSON Lines come first, as a header on line 0."""
    lines = read_lines(path, encoding)
    rows = json_rows(path, lines) if format_suffix(path) in JSON_SUFFIXES else separated_rows(path, lines)
    for line, cells in rows:
        if any(stripped := [cell.strip() for cell in cells]):
            yield Row(line, stripped)


def is_tab_separated(path: Path, encoding: str) -> bool:
    """Whether most lines have a tab. A few tabs in a one-language file are text."""
    lines = [line for line in islice(read_lines(path, encoding), SAMPLE_ROWS) if line.strip()]
    return sum("\t" in line.strip() for line in lines) > len(lines) / 2


def separated_rows(path: Path, lines: Iterator[str]) -> Iterator[Row]:
    sample = list(islice(lines, SAMPLE_ROWS))
    if len(sample) == 1 and re.search(f"[{SEPARATORS}][^{SEPARATORS}\r]*\r[^\r]*[{SEPARATORS}]", sample[0]):
        raise wrong_line_ends(path)
    if sample and re.fullmatch("sep=.", sample[0]):  # a hint for Excel
        separator, sample[0] = sample[0][-1], ""
    elif format_suffix(path) == ".csv":
        separator = max(SEPARATORS, key=lambda candidate: regular_rows(sample, candidate))
    else:
        separator = "\t"
    if separator == "\t" and format_suffix(path) != ".csv" and not has_spreadsheet_quotes(sample):
        for number, line in enumerate(chain(sample, lines), 1):
            yield Row(number, line.split("\t"))
        return
    reader, start = csv_reader(chain(sample, lines), separator, strict=True), 1
    try:
        for cells in reader:
            yield Row(start, [cell.replace(HIDDEN_CR, "\r") for cell in cells])
            start = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}, line {start}, has a quotation mark out of place ({error}). Put the whole cell in "
            "quotes and double those inside it, or use a .tsv file, where quotes are text."
        ) from None


def csv_reader(lines: Iterable[str], separator: str, strict: bool) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    text = (line.replace("\r", HIDDEN_CR) + "\n" for line in lines)
    return csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict)


def csv_widths(sample: list[str], separator: str, strict: bool) -> list[int]:
    try:
        return [len(cells) for cells in csv_reader(sample, separator, strict) if cells]
    except csv.Error:
        return []


def regular_rows(sample: list[str], separator: str) -> int:
    """How many rows this separator cuts into the same number of cells."""
    widths = Counter(width for width in csv_widths(sample, separator, strict=False) if width > 1)
    return max(widths.values(), default=0)


def has_spreadsheet_quotes(sample: list[str]) -> bool:
    """Whether a TSV's quotes can only be CSV quoting, and not part of its sentences."""
    literal_widths = {line.count("\t") for line in sample if line}
    if len(literal_widths) > 1 and len(set(csv_widths(sample, "\t", strict=True))) == 1:
        return True  # they hold tabs or line breaks
    cells = [cell for line in sample for cell in line.split("\t") if cell]
    quoted = [cell for cell in cells if '"' in cell]
    if not all(QUOTED_CELL.fullmatch(cell) for cell in quoted):
        return False
    is_all_quoted = len(quoted) == len(cells) and any(cell[1:-1].isalnum() for cell in cells)
    return is_all_quoted or any('""' in cell[1:-1] for cell in quoted)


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
        record = json.loads(line, strict=False, parse_int=str, parse_float=str)
        json.dumps(record, ensure_ascii=False).encode()  # an escape can spell half a character
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise UserError(
            f"{path}, line {number}, is not a valid JSON object. JSON Lines has one on each line, "
            'such as {"en": "Hello", "de": "Hallo"}.'
        )
    nested = record.get("translation")
    return nested if isinstance(nested, dict) else record
