"""How fast this machine trains, from a second or so of real steps."""

import statistics
import time

from tfnmt.base.ids import PAD
from tfnmt.config.resolve import Settings
from tfnmt.data.corpus import Corpus
from tfnmt.training.distribute import Cluster
from tfnmt.training.trainer import make_model

PROBE_SECONDS = 1.0
SUSTAINED = 0.9  # a run's batches vary in shape, which costs it this much against one batch again and again


class SpeedProbe:
    """Trains a model that is then thrown away, on one device."""

    def __init__(self, settings: Settings, corpus: Corpus) -> None:
        self.corpus = corpus
        self.model = make_model(settings, Cluster.alone())
        self.model.adapt(corpus.target_counts())
        self.tracing_seconds = 0.0  # what building the graph took
        self.step_seconds = 0.0  # at the batch last timed

    def tokens_a_second(self, batch_tokens: int) -> float:
        batches = self.corpus.batches(batch_tokens)
        source, target = sorted((batches[step] for step in range(9)), key=lambda batch: batch[1].shape[1])[4]

        def timed_step() -> float:
            began = time.monotonic()
            self.model.train_on_batch(source, target)
            return time.monotonic() - began

        first = timed_step()
        self.tracing_seconds = self.tracing_seconds or first
        times: list[float] = []
        while len(times) < 3 or sum(times) < PROBE_SECONDS:
            times.append(timed_step())
        self.step_seconds = statistics.median(times) / SUSTAINED
        return int((target != PAD).sum()) / self.step_seconds
