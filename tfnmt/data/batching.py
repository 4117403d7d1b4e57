"""Batches of similar length. Which pairs make up a batch depends on the seed and the step alone."""

import itertools
import math
import mmap
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfnmt.base.ids import PAD

# oneDNN builds a kernel for each shape that it meets, and keeps only so many. So batches come in few shapes.
SOURCE_STEP = 3

Batch = tuple[np.ndarray, np.ndarray]  # source and target ids, each [batch, length]


class EncodedPairs(NamedTuple):
    """Sentence pairs as token ids. `tokens` may be mapped from a file larger than memory."""

    tokens: np.ndarray  # int32, each source followed by its target, each ending in END
    lengths: np.ndarray  # int32 [pairs, 2]

    @classmethod
    def of(cls, pairs: Sequence[tuple[Collection[int], Collection[int]]]) -> EncodedPairs:
        sides = [side for pair in pairs for side in pair]
        tokens = np.fromiter(itertools.chain.from_iterable(sides), np.int32)
        return cls(tokens, np.array([len(side) for side in sides], np.int32).reshape(-1, 2))

    def starts(self) -> np.ndarray:  # [pairs, 2]
        return (np.cumsum(self.lengths, dtype=np.int64) - self.lengths.ravel()).reshape(-1, 2)

    def release(self) -> None:
        """Hand the pages of a mapped file back to the system's cache, so that they do not pile up here."""
        if isinstance(self.tokens.base, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            self.tokens.base.madvise(mmap.MADV_DONTNEED)

    def target_tokens(self) -> int:
        return int(self.lengths[:, 1].sum())

    def target_counts(self, vocabulary_size: int) -> np.ndarray:
        """How often each token [vocabulary] occurs in the targets."""
        counts, starts = np.zeros(vocabulary_size, np.int64), self.starts()
        for first in range(0, len(starts), 100_000):
            lengths = self.lengths[first : first + 100_000]
            in_target = np.repeat(np.tile([False, True], len(lengths)), lengths.ravel())
            tokens = self.tokens[starts[first, 0] :][: len(in_target)]
            counts += np.bincount(tokens[in_target], minlength=vocabulary_size)
            self.release()
        return counts

    def sample(self, most: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """The sources and the targets of at most so many pairs, taken evenly."""
        stride, tokens = 1 + len(self.lengths) // most, np.asarray(self.tokens)
        starts = self.starts()[::stride].T
        ends = starts + self.lengths[::stride].T
        sources, targets = (
            [tokens[a:b] for a, b in zip(*side, strict=True)] for side in zip(starts, ends, strict=True)
        )
        return sources, targets


class BatchStream(ABC):
    """An endless run of batches, of which any one can be made without those before it."""

    @abstractmethod
    def __getitem__(self, step: int) -> Batch: ...

    def dataset(self, first_step: Callable[[], int] = int) -> tf.data.Dataset:
        """For `model.fit`, with `steps_per_epoch`. Each new iterator starts at `first_step()`."""

        def generate() -> Iterator[Batch]:
            return (self[step] for step in itertools.count(first_step()))

        ids = tf.TensorSpec([None, None], tf.int32)
        options = tf.data.Options()
        options.autotune.enabled = False  # there is nothing to tune, and its thread can hold up a new epoch
        # Every worker makes the same batches, and keeps its share of each one's rows.
        options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.DATA
        return tf.data.Dataset.from_generator(generate, output_signature=(ids, ids)).with_options(options).prefetch(2)


class Batches(BatchStream):
    """The batches of one corpus, reshuffled at each pass over it."""

    def __init__(self, pairs: EncodedPairs, batch_tokens: int, seed: int = 0) -> None:
        self.pairs, self.starts, self.seed = pairs, pairs.starts(), seed
        source, target = pairs.lengths.T
        # The decoder costs most, so target length decides, unless the source is unusually long.
        self.sizes = np.maximum(target, (0.75 * source * target.mean() / source.mean()).astype(np.int32))
        self.bounds = batch_bounds(np.sort(self.sizes), batch_tokens)
        self.plan = lru_cache(maxsize=1)(self.shuffle)

    def __len__(self) -> int:
        """Batches in one pass."""
        return len(self.bounds) - 1

    def shuffle(self, pass_number: int) -> tuple[np.ndarray, np.ndarray]:
        """The order of the pairs, and of the batches cut from it."""
        random = np.random.default_rng([self.seed, pass_number])
        # Noise lets a pair meet new neighbours in each pass, while sources stay of similar length.
        roughly = self.pairs.lengths[:, 0] * random.uniform(0.92, 1.08, len(self.sizes)).astype(np.float32)
        return np.lexsort((roughly, self.sizes)), random.permutation(len(self))

    def __getitem__(self, step: int) -> Batch:
        pair_order, batch_order = self.plan(step // len(self))
        batch = batch_order[step % len(self)]
        rows = pair_order[self.bounds[batch] : self.bounds[batch + 1]]
        self.pairs.release()
        return self.padded(rows, 0), self.padded(rows, 1)

    def padded(self, rows: np.ndarray, side: int) -> np.ndarray:
        lengths = self.pairs.lengths[rows, side, None]
        longest = lengths.max()
        positions = np.arange(longest if side else longest + -longest % SOURCE_STEP)
        tokens = self.pairs.tokens[self.starts[rows, side, None] + np.minimum(positions, lengths - 1)]
        return np.where(positions < lengths, tokens, PAD)


class Mixture(BatchStream):
    """Batches of two streams in turn, each in its own order.

    Args:
        second_share: The share of the steps that `second` has, evenly spaced.
        second_until: Gives the step from which `first` has them all, once that is known.
    """

    def __init__(
        self,
        first: BatchStream,
        second: BatchStream,
        second_share: float,
        second_until: Callable[[], int | None] = lambda: None,
    ) -> None:
        self.first, self.second, self.second_share, self.second_until = first, second, second_share, second_until

    def taken_from_second(self, step: int) -> int:
        until = self.second_until()
        return math.floor(self.second_share * (step if until is None else min(step, until)))

    def __getitem__(self, step: int) -> Batch:
        taken = self.taken_from_second(step)
        return self.second[taken] if self.taken_from_second(step + 1) > taken else self.first[step - taken]


def batch_bounds(sizes: np.ndarray, batch_tokens: int) -> list[int]:
    """Bounds that cut ascending sizes into batches of at most `batch_tokens`, padding included."""
    bounds = [0]
    while (start := bounds[-1]) < len(sizes):
        window = sizes[start : start + batch_tokens // sizes[start] + 1]
        fitting = np.count_nonzero(window * np.arange(1, len(window) + 1) <= batch_tokens)
        bounds.append(start + round_down(max(1, int(fitting))))
    return bounds


def round_down(rows: int) -> int:
    """To three significant bits."""
    spare = max(0, rows.bit_length() - 3)
    return rows >> spare << spare
