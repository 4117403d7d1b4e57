"""Stored files that are checked when they are read: typed JSON records, and checksums."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from tfnmt.base.errors import UserError
from tfnmt.base.files import replacing

Checksums = dict[str, str]  # by each file's path within its folder
# What the readers of JSON, NumPy, HDF5 and SentencePiece raise for a damaged file that has no checksum.
UNREADABLE = (ValueError, TypeError, KeyError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error)


class Damaged(UserError):
    def __init__(self, path: Path, problem: object, advice: str = "Restore it from a copy.") -> None:
        super().__init__(f"{path} is damaged: {str(problem).rstrip('.')}. {advice}")


def write_record(path: Path, record: Any) -> None:
    """Write plain values or dataclasses as JSON."""
    with replacing(path) as draft:
        draft.write_text(json.dumps(msgspec.to_builtins(record), ensure_ascii=False, indent=1) + "\n", "utf-8")


def read_record[T](path: Path, kind: type[T]) -> T:
    """The JSON in `path` as a `kind`, such as a dataclass or list[tuple[str, str]]."""
    try:
        return as_record(json.loads(path.read_bytes()), kind, path)
    except ValueError as error:
        raise Damaged(path, error) from error


def as_record[T](stored: Any, kind: type[T], path: Path) -> T:
    try:
        return msgspec.convert(stored, kind)
    except msgspec.ValidationError as error:
        raise Damaged(path, error) from error


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    """A JSON object whose `format` this release knows."""
    stored = read_record(path, dict)
    if as_record(stored.get("format"), int, path) > newest:
        raise UserError(f"{path} has format {stored['format']}, from a newer tfnmt. Upgrade to open it.")
    return stored


def digest(path: Path) -> str:
    if not path.is_file():
        problem = "is not a regular file, and it must be read twice" if path.exists() else "does not exist"
        raise UserError(f"{path} {problem}.")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


def checksums_of(folder: Path, paths: Iterable[Path] | None = None) -> Checksums:
    """Of these files in `folder`, or of all that are under it."""
    files = sorted(path for path in (folder.rglob("*") if paths is None else paths) if path.is_file())
    return {path.relative_to(folder).as_posix(): digest(path) for path in files}


def verify(folder: Path, checksums: Mapping[str, str]) -> None:
    for name, expected in checksums.items():
        if not (folder / name).is_file():
            raise Damaged(folder, f"{name} is missing")
        if digest(folder / name) != expected:
            raise Damaged(folder / name, "it has changed since it was written")
