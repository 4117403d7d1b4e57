"""The check that keeps a structured file from being translated line by line, which would break it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tfnmt.base.errors import UserError
from tfnmt.formats.names import Format, check_supported, format_of

REMEDIES = {
    Format.TABLE: "Save the column to translate as a .txt file, or convert the table with translate-toolkit's `csv2po`",
    Format.JSON_LINES: "Take out the texts first, for example with `jq -r .text`",
    Format.TMX: "Give it as --memory, or as --test to evaluate",
}
# How a file of each format begins, for standard input and for files under other names.
BEGINNINGS = {
    "XML or HTML": re.compile(r"<\?xml |<!DOCTYPE |<(?:html|xliff|tmx|resources)[ >]", re.IGNORECASE),
    "JSON": re.compile(r'[{[]$|\[?\{\s*"[^"]*"\s*:'),
    "PO": re.compile(r'msg(?:id|ctxt) "'),
}


def check_name(path: Path) -> None:
    check_supported(path)
    if remedy := REMEDIES.get(kind := format_of(path)):
        raise UserError(f"{path} is {kind.value}, which translating line by line would break. {remedy}.")


def checked(lines: Iterable[str], name: Path | str) -> Iterator[str]:
    """The lines, unless the first that is neither blank nor a comment shows a structured file."""
    lines = iter(lines)
    for line in lines:
        for kind, beginning in BEGINNINGS.items():
            if beginning.match(line.strip()):
                raise UserError(
                    f"{name} looks like {kind}, which translating line by line would break. Give a PO, XLIFF or "
                    "JSON message file with --input, under its usual ending. Convert any other to one of those."
                )
        yield line
        if line.strip() and not line.startswith("#"):
            break
    yield from lines
