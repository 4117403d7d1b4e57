"""Merges small requests into batches and cuts large ones up, so that no caller waits long for another.

Work is counted in bytes of text. Short and long requests have separate lanes, each with its own queue and
workers, so a sentence never stands behind a document. In a lane, a request runs one batch and then goes to the back.
No batch ever waits to be filled.
"""

import threading
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
from grpc import StatusCode

from tfnmt.config.search import MAX_BEAM_SIZE
from tfnmt.config.serving import ServerConfig
from tfnmt.exporting.session import INLINE_BYTES, text_bytes
from tfnmt.inference.contract import Arrays
from tfnmt.serving.errors import Refusal

SHORT_REQUEST_WORK = 1000
SHORT_BATCH_WORK, LONG_BATCH_WORK = INLINE_BYTES, 20_000
QUEUED_REQUESTS = 4  # a lane's queue holds the work of this many of the largest requests
USUAL_BEAM_SIZE = 5


class Model(Protocol):
    def predict(self, signature: str, inputs: Arrays, outputs: Sequence[str], seconds: float) -> Arrays: ...


class Call(NamedTuple):
    """What rows must share to be in one batch."""

    model: Model
    signature: str
    outputs: tuple[str, ...]
    # Whether some output is padded to the batch's longest row. Such a request runs whole and alone, so that its
    # reply owes nothing to other callers.
    is_padded: bool


def work_of(inputs: Arrays) -> np.ndarray:
    """The bytes of each row [batch], in proportion to its beam where that is wider than usual."""
    beam_size = np.clip(inputs.get("beam_size", 0), USUAL_BEAM_SIZE, MAX_BEAM_SIZE)
    return text_bytes(inputs) * beam_size // USUAL_BEAM_SIZE


@dataclass(eq=False)
class Job:
    """A request under way. `inputs` and `work` hold the rows that are still to run."""

    call: Call
    inputs: Arrays
    work: list[int]
    deadline: float  # by time.monotonic
    parts: list[Arrays] = field(default_factory=list)  # the outputs so far
    result: Future = field(default_factory=Future)  # the caller may cancel it at any time

    def rows_within(self, work: int) -> int:
        """How many of the next rows make a batch. A row is never cut."""
        if self.call.is_padded:
            return len(self.work)
        return max(1, int(np.searchsorted(np.cumsum(self.work), work, side="right")))

    def advance(self, rows: int, outputs: Arrays) -> None:
        self.inputs = {name: values[rows:] for name, values in self.inputs.items()}
        self.work = self.work[rows:]
        self.parts.append(outputs)
        if not self.work:
            with suppress(InvalidStateError):
                self.result.set_result(joined(self.parts))

    def fail(self, error: Exception) -> None:
        with suppress(InvalidStateError):
            self.result.set_exception(error)

    def check_deadline(self) -> None:
        if time.monotonic() >= self.deadline:
            self.fail(Refusal("The request ran out of time.", StatusCode.DEADLINE_EXCEEDED))


Batch = dict[Job, int]  # how many rows each job has in it


class Lane:
    """A queue, and the workers that take batches of about `batch_work` from it."""

    def __init__(self, workers: int, batch_work: int, config: ServerConfig) -> None:
        self.batch_work, self.config = batch_work, config
        self.queue: deque[Job] = deque()
        self.changed = threading.Condition()
        for _ in range(workers):
            threading.Thread(target=self.work, daemon=True).start()

    def admit(self, job: Job) -> None:
        with self.changed:
            jobs = [job, *(waiting for waiting in self.queue if not waiting.result.done())]
            too_many = sum(len(each.work) for each in jobs) > self.config.max_queued_rows
            too_much = sum(sum(each.work) for each in jobs) > QUEUED_REQUESTS * self.config.max_request_bytes
            if len(jobs) > 1 and (too_many or too_much):
                raise Refusal("The queue is full. Try again soon.", StatusCode.UNAVAILABLE)
            self.enqueue(job)

    def enqueue(self, job: Job) -> None:
        with self.changed:
            self.queue.append(job)
            self.changed.notify()

    def take(self) -> Batch:
        """The oldest job's next rows, and all the jobs of the same call that fit beside them."""
        with self.changed:
            while not self.queue:
                self.changed.wait()
            for job in self.queue:
                job.check_deadline()
            waiting = [job for job in self.queue if not job.result.done()]
            batch = self.merge(*waiting) if waiting else {}
            self.queue = deque(job for job in waiting if job not in batch)
        return batch

    def merge(self, first: Job, *others: Job) -> Batch:
        rows = first.rows_within(self.batch_work)
        batch, work = {first: rows}, sum(first.work[:rows])
        if first.call.is_padded:
            return batch
        for job in others:
            fits = rows + len(job.work) <= self.config.max_batch_size and work + sum(job.work) <= self.batch_work
            if fits and job.call == first.call:
                batch[job] = len(job.work)
                rows += len(job.work)
                work += sum(job.work)
        return batch

    def work(self) -> None:
        while True:
            self.run(self.take())

    def run(self, batch: Batch) -> None:
        if not batch:
            return
        call = next(iter(batch)).call
        seconds = max(job.deadline for job in batch) - time.monotonic()
        inputs = joined([{name: values[:rows] for name, values in job.inputs.items()} for job, rows in batch.items()])
        try:
            outputs = call.model.predict(call.signature, inputs, call.outputs, seconds)
        except Exception as error:  # the callers must hear of it, and the worker must live on
            for job in batch:
                job.check_deadline()
                job.fail(Refusal(str(error)[-1000:], StatusCode.INTERNAL))
            return
        start = 0
        for job, rows in batch.items():
            job.advance(rows, {name: values[start : start + rows] for name, values in outputs.items()})
            start += rows
            if not job.result.done():
                self.enqueue(job)


def joined(parts: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


class Batcher:
    """Both lanes, and the limits on a request. `workers` is the number in each lane."""

    def __init__(self, workers: int, config: ServerConfig) -> None:
        self.config = config
        self.short = Lane(workers, SHORT_BATCH_WORK, config)
        self.long = Lane(workers, LONG_BATCH_WORK, config)

    def check_rows(self, rows: int) -> None:
        if not 0 < rows <= self.config.max_batch_size:
            raise Refusal(f"A request must have from 1 to {self.config.max_batch_size} rows, and this has {rows:,}.")

    def submit(self, call: Call, inputs: Arrays, seconds: float | None = None) -> Future:
        """The outputs to come, or a Refusal. Cancelling the future stops the work after the batch in hand."""
        work = work_of(inputs).tolist()
        self.check_rows(len(work))
        if sum(work) > self.config.max_request_bytes:
            raise Refusal(
                f"The request counts as {sum(work):,} bytes of text, and the limit is "
                f"{self.config.max_request_bytes:,}. Send it in several parts."
            )
        allowed = self.config.max_seconds if seconds is None else min(seconds, self.config.max_seconds)
        job = Job(call, inputs, work, time.monotonic() + allowed)
        lane = self.short if sum(work) <= SHORT_REQUEST_WORK else self.long
        lane.admit(job)
        return job.result
