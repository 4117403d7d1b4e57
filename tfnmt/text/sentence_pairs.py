"""Raw text cut into raw sentences, with no vocabulary: for corpora and translation memories."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfnmt.text.characters import JOINER
from tfnmt.text.markup import ICU_HEAD
from tfnmt.text.pieces import Pieces, contains, find
from tfnmt.text.sentences import split_rows
from tfnmt.text.spans import KIND, fill, mask

Pair = tuple[str, str]


class Sentence(NamedTuple):
    text: str
    spans: list[bytes]


def cut_sentences(rows: tf.Tensor) -> Pieces:
    """Pieces that join to each row again, but for the spaces between two sentences, which become one empty
    piece. The matched ones are sentences that can stand as rows of their own."""
    # Marks that are read together must stay together.
    whole = contains(rows, f"{ICU_HEAD}|⟦")
    masked = mask(tf.where(whole, "", rows))
    pieces = split_rows(masked.text, outer_tags=False)
    text = fill(tf.where(pieces.text == JOINER, "", pieces.text), masked.spans)
    is_whole = tf.gather(whole, pieces.owner)
    return Pieces(
        tf.where(is_whole, tf.gather(tf.where(whole, rows, ""), pieces.owner), text),
        pieces.owner,
        pieces.matched | is_whole,
    )


def split_pairs(pairs: Sequence[Pair], protect: bool = True, by_sentence: bool = True) -> list[Pair]:
    """The sentences that translation would cut these pairs into. A pair stays whole unless its sides have
    equally many, of matching lengths and spans."""
    sides = (sentences_of([pair[side] for pair in pairs], protect, by_sentence) for side in (0, 1))
    found: list[Pair] = []
    for pair, sources, targets in zip(pairs, *sides, strict=True):
        if sources and len(sources) == len(targets) and (len(sources) == 1 or correspond(sources, targets)):
            found += [(source.text, target.text) for source, target in zip(sources, targets, strict=True)]
        else:
            found.append(pair)
    return found


def sentences_of(rows: list[str], protect: bool, by_sentence: bool) -> list[list[Sentence]]:
    masked = mask(tf.constant(rows, tf.string), protect)
    pieces = split_rows(masked.text, by_sentence=by_sentence)
    texts, spans = fill(pieces.text, masked.spans).numpy(), masked.spans.numpy().tolist()
    bounds = np.searchsorted(find(pieces.text, KIND).owner, np.arange(len(texts) + 1)).tolist()
    owner, found = pieces.owner.numpy(), list[list[Sentence]]([] for _ in rows)
    for piece in np.flatnonzero(pieces.matched).tolist():
        found[owner[piece]].append(Sentence(texts[piece].decode(), spans[bounds[piece] : bounds[piece + 1]]))
    return found


def correspond(sources: list[Sentence], targets: list[Sentence]) -> bool:
    source_length, target_length = (sum(len(x.text.encode()) for x in side) for side in (sources, targets))
    shared = {span for x in sources for span in x.spans} & {span for x in targets for span in x.spans}
    for source, target in zip(sources, targets, strict=True):
        ratio = len(source.text.encode()) * target_length / (len(target.text.encode()) * source_length)
        source_spans, target_spans = (Counter(filter(shared.__contains__, x.spans)) for x in (source, target))
        if not 0.5 < ratio < 2 or source_spans != target_spans:
            return False
    return True
