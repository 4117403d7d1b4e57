"""Any number of texts as rows that a signature takes, in batches that run side by side."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tfnmt.base.errors import UserError
from tfnmt.config.search import MAX_ROW_BYTES
from tfnmt.inference.contract import Arrays

BATCH_ROWS = 64  # within the batch size of any sensibly configured server
BATCH_BYTES = 20_000


class RowTooLong(UserError):
    def __init__(self, index: int, size: int, noun: str = "Text") -> None:
        super().__init__(
            f"{noun} {index + 1} has {size:,} bytes, and the limit is {MAX_ROW_BYTES:,}. Split it into paragraphs."
        )
        self.index, self.size = index, size


def as_rows(texts: Iterable[str], noun: str = "Text") -> np.ndarray:
    """Checked UTF-8, [texts]."""
    if isinstance(texts, str | bytes):
        raise UserError(f"Give a list of {noun.lower()}s, not one string: translate([text]).")
    rows = []
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise UserError(f"{noun} {number} is {text!r:.40}, not a string.")
        rows.append(text.encode(errors="replace"))
    check_sizes(rows, range(len(rows)), noun)
    return np.array(rows, object)


def check_sizes(rows: Iterable[bytes], numbers: Iterable[int], noun: str = "Text") -> None:
    for row, number in zip(rows, numbers, strict=True):
        if len(row) > MAX_ROW_BYTES:
            raise RowTooLong(int(number), len(row), noun)


def in_batches[Result](
    call: Callable[[Arrays], Sequence[Result]],
    inputs: Arrays,
    in_flight: int,
    sized: Sequence[str] = ("text",),
    groups: np.ndarray | None = None,
) -> list[Result]:
    """`call` on batches of the distinct rows of `inputs`, `in_flight` at a time, with a result for every row.

    The rows of a batch have about as many bytes in the `sized` inputs, and the same value in `groups` [rows].
    """
    columns = (column.tolist() if column.ndim == 1 else map(tuple, column.tolist()) for column in inputs.values())
    firsts: dict[tuple, int] = {}
    first_like = [firsts.setdefault(row, index) for index, row in enumerate(zip(*columns, strict=True))]
    sizes = {index: sum(len(inputs[name][index]) for name in sized) for index in firsts.values()}

    batches: list[list[int]] = []
    filling: dict[object, list[int]] = {}  # each group's last batch
    for index in sorted(sizes, key=lambda index: -sizes[index]):
        group = None if groups is None else groups[index]
        batch = filling.get(group)
        if not batch or len(batch) >= min(BATCH_ROWS, BATCH_BYTES // max(1, sizes[batch[0]])):
            batch = filling[group] = []
            batches.append(batch)
        batch.append(index)

    def call_on(batch: list[int]) -> Sequence[Result]:
        return call({name: column[batch] for name, column in inputs.items()})

    results: dict[int, Result] = {}
    with ThreadPoolExecutor(in_flight) as pool:
        for batch, found in zip(batches, (pool.map if len(batches) > 1 else map)(call_on, batches), strict=True):
            results.update(zip(batch, found, strict=True))
    return [results[index] for index in first_like]
