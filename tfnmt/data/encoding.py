"""Raw sentence pairs to token ids, a chunk at a time, by the graph ops that translation uses."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import tensorflow as tf

from tfnmt.base.errors import UserError
from tfnmt.config.search import MAX_ROW_BYTES, SearchConfig
from tfnmt.config.training import DataConfig
from tfnmt.data.augmentation import augmented
from tfnmt.data.batching import EncodedPairs
from tfnmt.formats.entries import Pair
from tfnmt.text.pipeline import Pipeline
from tfnmt.text.sentence_pairs import split_pairs
from tfnmt.text.vocabulary import Vocabulary

CHUNK_CHARACTERS = 2_000_000
AUGMENTATION_SAMPLE = 30_000
MOST_COPIES = 200_000


def chunks(pairs: Iterable[Pair]) -> Iterator[list[Pair]]:
    chunk, size = [], 0
    for pair in pairs:
        chunk.append(pair)
        size += len(pair[0]) + len(pair[1])
        if size > CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def write_encoded(
    pairs: Iterable[Pair],
    total: int,
    folder: Path,
    vocabulary: Vocabulary,
    data: DataConfig,
    search: SearchConfig,
) -> Counter[str]:
    """Write about `total` pairs into `folder`, and return how many were dropped, by reason."""
    pipeline, dropped = Pipeline(vocabulary, search), Counter[str]()
    too_long = f"over {data.max_length} tokens (--max-length)"
    examples: list = []
    written, stride = 0, 1 + total // AUGMENTATION_SAMPLE
    with (folder / "tokens.bin").open("wb") as tokens, (folder / "lengths.bin").open("wb") as lengths:
        for chunk in chunks(pairs):
            fitting = [pair for pair in chunk if max(map(len, pair)) <= MAX_ROW_BYTES]
            dropped[too_long] += len(chunk) - len(fitting)
            if not fitting:
                continue
            sentences = split_pairs(fitting, search.protect, search.split_sentences)
            sides = pipeline.encode_pairs(*map(tf.constant, zip(*sentences, strict=True)))
            sizes = np.stack([side.row_lengths() for side in sides], axis=1).astype(np.int32)
            kept = np.flatnonzero(sizes.max(axis=1) <= data.max_length + 1)
            dropped[too_long] += len(sizes) - len(kept)
            tokens.write(tf.gather(tf.concat(sides, axis=1), kept).values.numpy().tobytes())
            lengths.write(sizes[kept].tobytes())
            examples += zip(*(tf.gather(side, kept[::stride]).to_list() for side in sides), strict=True)
            written += len(kept)
        if not written:
            raise UserError(f"No training pairs are left: all {dropped.total()} are {too_long}.")
        count = min(MOST_COPIES, round(written * data.span_rate))
        copies = EncodedPairs.of(augmented(examples, count, vocabulary, search.protect))
        tokens.write(copies.tokens.tobytes())
        lengths.write(copies.lengths.tobytes())
    return +dropped


def read_encoded(folder: Path) -> EncodedPairs:
    lengths = np.fromfile(folder / "lengths.bin", np.int32).reshape(-1, 2)
    return EncodedPairs(np.memmap(folder / "tokens.bin", np.int32, "r"), lengths)
