"""Files and standard input as bytes or as lines, plain or gzipped."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from tfnmt.base.errors import UserError
from tfnmt.formats.names import NOT_TEXT, check_supported, format_suffix, is_gzipped

MAX_LINE_CHARACTERS = 1_000_000

# Text is decoded a block at a time, so bad bytes leave a mark and are reported when their line is reached.
BAD_BYTES = "\udc80"
codecs.register_error("tfnmt.mark", lambda error: (BAD_BYTES, cast(UnicodeDecodeError, error).end))

# UTF-16 can be valid UTF-8, with a NUL beside each ASCII letter and line break.
MISREAD_UTF16 = re.compile(r"\A\0|\A[^\t ,]*\0\Z|\0.\0.\0")


@contextmanager
def open_bytes(path: Path | None) -> Iterator[BinaryIO]:
    """Open a file, or standard input for None. A failure to read it becomes a UserError."""
    try:
        if path is None:
            # Not sys.stdin itself: Python aborts at exit if a thread is still waiting to read that.
            with open(sys.stdin.fileno(), "rb", closefd=False) as keyboard:
                yield keyboard
        else:
            with gzip.open(path) if is_gzipped(path) else path.open("rb") as stream:
                yield cast(BinaryIO, stream)
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise UserError(f"{path} is not a whole gzip file ({error}). Copy or compress it again.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path or 'standard input'}: {error.strerror or error}.") from None


def read_lines(path: Path | None, encoding: str = "utf-8") -> Iterator[str]:
    """Yield each line as it arrives, without its LF or CRLF. None is standard input."""
    name = path or "standard input"
    if path and format_suffix(path) in NOT_TEXT:
        check_supported(path)
    with open_bytes(path) as stream:
        try:
            text = io.TextIOWrapper(stream, encoding, errors="tfnmt.mark", newline="\n")
        except LookupError:
            raise unknown_encoding(encoding) from None
        number = 0
        try:
            while line := text.readline(MAX_LINE_CHARACTERS + len("\ufeff\r\n")):
                number += 1
                # Files joined with cat have a byte-order mark on later lines too.
                line = line.removeprefix("\ufeff")
                if not line:
                    break
                line = line.removesuffix("\n").removesuffix("\r")
                if BAD_BYTES in line or (number <= 2 and MISREAD_UTF16.search(line)):
                    raise wrong_encoding(name, number, encoding)
                if len(line) > MAX_LINE_CHARACTERS:
                    raise UserError(
                        f"{name}, line {number}, is over the limit of {MAX_LINE_CHARACTERS:,} characters. "
                        "Split it into lines that end in LF or CRLF."
                    )
                yield line
        except UnicodeError:  # utf-16 without a byte-order mark
            raise wrong_encoding(name, number + 1, encoding) from None


def read_text(path: Path, encoding: str) -> str:
    """A whole file, with its line ends and any byte-order mark."""
    with open_bytes(path) as stream:
        data = stream.read()
    try:
        return data.decode(encoding)
    except LookupError:
        raise unknown_encoding(encoding) from None
    except UnicodeDecodeError as error:
        raise wrong_encoding(path, data.count(b"\n", 0, error.start) + 1, encoding) from None


def unknown_encoding(encoding: str) -> UserError:
    return UserError(f"{encoding!r} is not a text encoding. Give --encoding one such as utf-8, gb18030 or cp1252.")


def wrong_line_ends(path: Path) -> UserError:
    return UserError(f"{path} ends its lines with a lone CR, as old Macs did. Save it with LF or CRLF.")


def wrong_encoding(name: Path | str, line: int, encoding: str) -> UserError:
    return UserError(
        f"{name}, line {line}, is not {encoding} text. Save it as UTF-8, or name its encoding with "
        "--encoding (such as gb18030, big5, cp1252, utf-16 or utf-16-le)."
    )
