"""The devices and machines that train together."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager

import tensorflow as tf

from tfnmt.base.errors import UserError
from tfnmt.base.files import is_full_disk


class Cluster:
    """Several machines if TF_CONFIG names them, else all local GPUs, else one device."""

    def __init__(self, strategy: tf.distribute.Strategy | None = None) -> None:
        self.strategy = strategy or choose_strategy()
        self.replicas = self.strategy.num_replicas_in_sync
        self.is_spread = isinstance(self.strategy, tf.distribute.MultiWorkerMirroredStrategy)
        self.is_chief = not self.is_spread or self.strategy.extended.should_checkpoint
        self._sum = tf.function(
            lambda values: self.strategy.reduce("SUM", self.strategy.run(tf.identity, (values,)), None)
        )

    @classmethod
    def alone(cls) -> Cluster:
        """One device of this machine."""
        return cls(tf.distribute.get_strategy())

    def describe(self) -> str:
        kind = "GPU" if tf.config.list_logical_devices("GPU") else "CPU"
        return f"one {kind}" if self.replicas == 1 else f"{self.replicas} {kind}s"

    def agree(self, *values: float, from_any: bool = False) -> list[float]:
        """The chief's values on every worker, or with `from_any` their sums. All wait until all have called."""
        if not self.is_spread:
            return list(values)
        share = (self.is_chief or from_any) / len(self.strategy.extended.worker_devices)
        return self._sum(tf.constant(values, tf.float64) * share).numpy().tolist()

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except tf.errors.ResourceExhaustedError as error:
            if is_full_disk(error):
                raise
            raise UserError("A batch does not fit in memory. Run again with a higher --accumulation.") from error
        except (tf.errors.UnavailableError, tf.errors.AbortedError, tf.errors.CancelledError) as error:
            if not self.is_spread:
                raise
            raise UserError("Another worker was lost. Start all of them again, and the run resumes.") from error


def choose_strategy() -> tf.distribute.Strategy:
    if os.environ.get("TF_CONFIG"):
        try:
            json.loads(os.environ["TF_CONFIG"])["cluster"]
            return tf.distribute.MultiWorkerMirroredStrategy()
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"TF_CONFIG does not describe a cluster and this task in it: {error!r}.") from error
    if len(tf.config.list_logical_devices("GPU")) > 1:
        return tf.distribute.MirroredStrategy()
    return tf.distribute.get_strategy()
