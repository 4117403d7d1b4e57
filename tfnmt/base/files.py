"""Writes that spare the inputs, and that a crash or a full disk cannot leave half done."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tfnmt.base.errors import UserError


def identity(path: Path) -> tuple[int, int] | Path:
    """The same for every name of one file, through links and in any case. A file yet to be made has its full path."""
    if not path.exists():
        return path.resolve()
    status = path.stat()
    return status.st_dev, status.st_ino


def check_outputs(
    outputs: Iterable[Path | None], inputs: Iterable[Path | None], filled: Iterable[tuple[Path, Path]] = ()
) -> None:
    """Refuse outputs that would replace an input, or one another.

    Args:
        outputs: The files that a command will write. None is skipped.
        inputs: The files that it reads. A folder, such as a model's, stands for every file that is in it now.
        filled: Pairs of a document and where its filled copy goes, which may be the document itself.
    """
    documents = list(filled)
    read = {identity(path): path for path in [*inputs, *(document for document, _ in documents)] if path}
    in_place = {identity(output) for document, output in documents if identity(document) == identity(output)}
    written = set()
    for output in filter(None, [*outputs, *(output for _, output in documents)]):
        if output.exists() and not output.is_file():  # a device or a pipe loses nothing
            continue
        if identity(output) in written:
            raise UserError(f"Two outputs would both be written to {output}. Give each its own file.")
        written.add(identity(output))
        if not output.exists() or identity(output) in in_place:
            continue
        for place in (output, *output.resolve().parents):
            if lost := read.get(identity(place)):
                what = f"the input {lost}" if place is output else f"a file of the input {lost}"
                raise UserError(f"Writing {output} would overwrite {what}. Choose another file for the output.")


def flush_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden sibling to write, which takes the place of `path` only if the block succeeds."""
    if path.exists() and not path.is_file():  # a device or a pipe is written to, never replaced
        yield path
        return
    path = path.resolve()  # write through a symbolic link
    draft = path.with_name(f".draft-{os.getpid()}-{path.name}")
    try:
        yield draft
        flush_to_disk(draft)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path | None]:
    """Yield a hidden folder to fill, which becomes `path` only if the block succeeds. Yield None if
    `path` exists, perhaps after waiting for another process to make it."""
    from filelock import FileLock  # slow to import, and --help has no need of it

    if path.exists():
        yield None
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{path.name}")
    with FileLock(path.with_name(".lock")):
        if path.exists():
            yield None
            return
        for abandoned in path.parent.glob(".draft-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        draft.mkdir()
        try:
            yield draft
            for written in [*draft.rglob("*"), draft]:
                flush_to_disk(written)
            draft.rename(path)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def is_full_disk(error: BaseException) -> bool:
    """TensorFlow and HDF5 raise errors of their own, which only quote the system's."""
    return any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT))


@contextmanager
def explaining_full_disk(*folders: Path) -> Iterator[None]:
    """For a block that writes to these folders."""
    try:
        yield
    except Exception as error:
        if not (is_full_disk(error) or (error.__context__ and is_full_disk(error.__context__))):
            raise
        raise UserError(
            f"The disk is full, so {' or '.join(map(str, folders))} could not be written. "
            "What was saved before is whole: free some space, and run the same command again."
        ) from error
