"""Raw sentence pairs to token ids, a chunk at a time, by the graph ops that translation uses."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import tensorflow as tf

from tfnmt.base.errors import UserError
from tfnmt.config.search import MAX_ROW_BYTES, SearchConfig
from tfnmt.config.training import DataConfig
from tfnmt.data.batching import EncodedPairs
from tfnmt.data.span_augmentation import Teacher
from tfnmt.formats.entries import Pair
from tfnmt.text.cleaning import fold, respace
from tfnmt.text.patterns import STAND_INS
from tfnmt.text.pipeline import Pipeline
from tfnmt.text.sentences import BOUNDARY, mark_sentences
from tfnmt.text.spans import mask_pairs
from tfnmt.text.vocabulary import Vocabulary

CHUNK_CHARACTERS = 2_000_000
TEACHING_SAMPLE = 30_000
MOST_COPIES = 200_000
NOT_STAND_INS = bytes(set(range(256)) - set(STAND_INS.encode()))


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


def masked_sentences(pairs: list[Pair], config: SearchConfig) -> tuple[tf.Tensor, tf.Tensor]:
    """Masked sources and targets. Translation goes by sentence, so a paragraph whose sides have equally
    many sentences, of matching lengths and spans, is split into them."""
    sides = mask_pairs(
        tf.constant([pair[0] for pair in pairs]), tf.constant([pair[1] for pair in pairs]), config.protect
    )
    if not config.split_sentences:
        return sides
    sources, targets = list[bytes](), list[bytes]()
    marked = [mark_sentences(side).numpy() for side in sides]
    for source, target, *cuts in zip(*(side.numpy() for side in sides), *marked, strict=True):
        parts = [cut.split(BOUNDARY.encode()) for cut in cuts]
        whole = (
            len(parts[0]) == 1
            or len(parts[0]) != len(parts[1])
            or not all(
                0.5 < len(left) * len(target) / max(1, len(right) * len(source)) < 2
                and sorted(left.translate(None, NOT_STAND_INS)) == sorted(right.translate(None, NOT_STAND_INS))
                for left, right in zip(*parts, strict=True)
            )
        )
        sources += [source] if whole else parts[0]
        targets += [target] if whole else parts[1]
    return tf.constant(sources), tf.constant(targets)


def cleaned(pairs: list[Pair], config: SearchConfig) -> tuple[list[str], list[str]]:
    """Sources and targets as a vocabulary should learn them."""
    sources, targets = masked_sentences(pairs, config)
    return [x.decode() for x in respace(fold(sources)).numpy()], [x.decode() for x in respace(targets).numpy()]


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
    written, stride = 0, 1 + total // TEACHING_SAMPLE
    with (folder / "tokens.bin").open("wb") as tokens, (folder / "lengths.bin").open("wb") as lengths:
        for chunk in chunks(pairs):
            fitting = [pair for pair in chunk if max(map(len, pair)) <= MAX_ROW_BYTES]
            dropped[too_long] += len(chunk) - len(fitting)
            if not fitting:
                continue
            source, target = masked_sentences(fitting, search)
            sides = pipeline.encode_source(source), pipeline.encode_target(target)
            sizes = np.stack([side.row_lengths() for side in sides], axis=1).astype(np.int32)
            kept = np.flatnonzero(sizes.max(axis=1) <= data.max_length + 1)
            dropped[too_long] += len(sizes) - len(kept)
            tokens.write(tf.gather(tf.concat(sides, axis=1), kept).values.numpy().tobytes())
            lengths.write(sizes[kept].tobytes())
            examples += zip(*(tf.gather(side, kept[::stride]).to_list() for side in sides), strict=True)
            written += len(kept)
        if not written:
            raise UserError(f"No training pairs are left: all {dropped.total()} are {too_long}.")
        count = min(MOST_COPIES, round(written * data.span_rate)) if search.protect else 0
        copies = EncodedPairs.of(Teacher(vocabulary.pieces).copies(examples, count))
        tokens.write(copies.tokens.tobytes())
        lengths.write(copies.lengths.tobytes())
    return +dropped


def read_encoded(folder: Path) -> EncodedPairs:
    lengths = np.fromfile(folder / "lengths.bin", np.int32).reshape(-1, 2)
    return EncodedPairs(np.memmap(folder / "tokens.bin", np.int32, "r"), lengths)
