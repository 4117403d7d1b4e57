import gzip
import os
import sys

import pytest

from tfnmt.base.errors import UserError
from tfnmt.formats.lines import MAX_LINE_CHARACTERS, read_lines


@pytest.mark.parametrize("character", ["\r", "\0", "\x85", "\u2028", "\f", "\v"])
def test_only_lf_and_crlf_end_a_line(write, character):
    assert list(read_lines(write("a.txt", f"a{character}b\r\nc\n"))) == [f"a{character}b", "c"]


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz", "settings.toml"])
@pytest.mark.parametrize("text", ["hi\n\nbye\n", "\ufeffhi\r\n\r\nbye\r\n", "hi\n\nbye"])
def test_ways_of_saving_give_the_same_lines(write, name, text):
    assert list(read_lines(write(name, text))) == ["hi", "", "bye"]


def test_a_byte_order_mark_alone_is_an_empty_file(write):
    assert list(read_lines(write("a.txt", "\ufeff"))) == []


@pytest.mark.parametrize(
    ("text", "encoding", "line"),
    [
        ("ok\n" * 5000 + "你好", "gbk", 5001),
        ("ok\nGrüße", "cp1252", 2),
        ("ok\n你好", "utf-16", 1),
        ("Hello\nthere", "utf-16-le", 1),
        ("Hello\nthere", "utf-16-be", 1),
        ("你好\n你", "utf-16-le", 2),
        ("你好\n你", "utf-16-be", 1),
    ],
    ids=lambda value: str(value)[-10:],
)
def test_other_encodings_are_refused_until_named(write, text, encoding, line):
    path = write("a.txt", text.encode(encoding))
    with pytest.raises(UserError, match=rf"a\.txt, line {line},.*--encoding"):
        list(read_lines(path))
    assert list(read_lines(path, encoding)) == text.split("\n")


@pytest.mark.parametrize("encoding", ["klingon", "base64", "utf-16"])
def test_a_wrong_encoding_name_is_refused(write, encoding):
    with pytest.raises(UserError, match="--encoding"):
        list(read_lines(write("a.txt", "hi!\n"), encoding))


def test_unreadable_paths_are_refused(tmp_path, write):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(b"hello\n" * 100)[:-12])
    (tmp_path / "plain.gz").write_text("hello")
    write("terms.xlsx", "PK")
    causes = {
        "missing": "No such",
        ".": "directory",
        "cut.gz": "gzip",
        "plain.gz": "gzip",
        "terms.xlsx": "CSV",
    }
    for name, cause in causes.items():
        with pytest.raises(UserError, match=cause):
            list(read_lines(tmp_path / name))


def test_the_line_limit_is_exact_and_named(write):
    lines = read_lines(write("a.txt", "a" * MAX_LINE_CHARACTERS + "\r\n" + "b" * (MAX_LINE_CHARACTERS + 1)))
    assert len(next(lines)) == MAX_LINE_CHARACTERS
    with pytest.raises(UserError, match=r"line 2.*1,000,000"):
        next(lines)


def test_standard_input_is_answered_a_line_at_a_time_and_left_open(monkeypatch):
    reading, writing = os.pipe()
    os.set_blocking(reading, False)  # reading ahead fails instead of hanging
    with os.fdopen(reading) as stdin, os.fdopen(writing, "wb", buffering=0) as keyboard:
        monkeypatch.setattr(sys, "stdin", stdin)
        lines = read_lines(None)
        for word in ("one", "二"):
            keyboard.write(f"{word}\n".encode())
            assert next(lines) == word
        lines.close()
        assert not stdin.closed
