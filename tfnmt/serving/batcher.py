"""Merges concurrent requests into batches, without ever waiting for one to fill."""

import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

import numpy as np

from tfnmt.exporting.session import Arrays, LoadedExport


class QueueFull(Exception):
    pass


@dataclass(eq=False)
class Job:
    export: LoadedExport
    signature: str
    outputs: tuple[str, ...]
    inputs: Arrays
    rows: int
    result: Future = field(default_factory=Future)

    def kind(self) -> tuple:
        return self.export, self.signature, self.outputs


class Batcher:
    """Each worker takes the oldest job, and with it all that wait for the same outputs and fit."""

    def __init__(self, workers: int, max_batch_size: int, max_queued_rows: int) -> None:
        self.max_batch_size, self.max_queued_rows = max_batch_size, max_queued_rows
        self.queue: deque[Job] = deque()
        self.changed = threading.Condition()
        for _ in range(workers):
            threading.Thread(target=self.work, daemon=True).start()

    def submit(self, job: Job) -> Future:
        with self.changed:
            if self.queue and sum(waiting.rows for waiting in self.queue) + job.rows > self.max_queued_rows:
                raise QueueFull
            self.queue.append(job)
            self.changed.notify()
        return job.result

    def take(self) -> list[Job]:
        with self.changed:
            self.changed.wait_for(lambda: self.queue)
            batch, room = list[Job](), self.max_batch_size
            for job in list(self.queue):
                if not batch or (job.kind() == batch[0].kind() and job.rows <= room):
                    self.queue.remove(job)
                    batch.append(job)
                    room -= job.rows
        return [job for job in batch if job.result.set_running_or_notify_cancel()]

    def work(self) -> None:
        while True:
            run(self.take())


def run(batch: Sequence[Job]) -> None:
    if not batch:
        return
    first = batch[0]
    try:
        inputs = {name: np.concatenate([job.inputs[name] for job in batch]) for name in first.inputs}
        outputs = first.export.predict(first.signature, inputs, first.outputs)
    except Exception as error:  # the callers must hear of it, and the worker must live on
        for job in batch:
            job.result.set_exception(error)
        return
    end = 0
    for job in batch:
        end += job.rows
        job.result.set_result({name: values[end - job.rows : end] for name, values in outputs.items()})
