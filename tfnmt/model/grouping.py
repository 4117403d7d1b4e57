"""Which rows of the decoder's state belong to which sentence. A sentence's hypotheses share its memory."""

from typing import Protocol

from keras import ops

from tfnmt.model.state import Tensor


class Grouping(Protocol):
    def by_sentence(self, rows: Tensor) -> Tensor:
        """[rows, width] as [batch, beams, width]."""

    def by_row(self, grouped: Tensor) -> Tensor:
        """[batch, beams, width] as [rows, width]."""


class EqualGroups:
    """Each of `batch` sentences has the same number of rows, side by side. In training that is one."""

    def __init__(self, batch: Tensor) -> None:
        self.batch = batch

    def by_sentence(self, rows: Tensor) -> Tensor:
        return ops.reshape(rows, (self.batch, -1, ops.shape(rows)[-1]))

    def by_row(self, grouped: Tensor) -> Tensor:
        return ops.reshape(grouped, (-1, ops.shape(grouped)[-1]))
