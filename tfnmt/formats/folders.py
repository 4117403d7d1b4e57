"""The files that a folder stands for."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from tfnmt.base.errors import UserError
from tfnmt.formats.names import Format, format_of, label_of


def expand_folders(paths: Iterable[str | Path]) -> list[Path]:
    """Each file as it is, and for each folder the files of known formats under it, in sorted order."""
    return [file for path in map(Path, paths) for file in (known_files(path) if path.is_dir() else [path])]


def files_under(folder: Path) -> list[Path]:
    """Every file at any depth, sorted, but for hidden ones and installed JavaScript packages."""

    def refuse(error: OSError) -> None:
        raise UserError(f"Cannot read {error.filename}: {error.strerror}.")

    files = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        files += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(path for path in files if path.is_file())


def known_files(folder: Path) -> list[Path]:
    """Plain text counts only where it comes in several languages, as train.en and train.de do."""
    files = [path for path in files_under(folder) if format_of(path) is not Format.UNSUPPORTED]
    families = {path: label.family for path in files if format_of(path) is Format.TEXT and (label := label_of(path))}
    sizes = Counter(families.values())
    known = [path for path in files if format_of(path) is not Format.TEXT or sizes[families.get(path, "")] > 1]
    if not known:
        raise UserError(
            f"{folder} holds no PO, XLIFF, TMX, JSON, CSV or TSV file, and no aligned text named as "
            "train.en and train.de are. Name the files themselves."
        )
    return known
