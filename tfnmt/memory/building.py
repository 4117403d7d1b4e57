"""Makes a memory from pairs: their sentences, the winner wherever entries disagree, and the indexes."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import batched, groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tfnmt.base.runtime import cores
from tfnmt.formats.entries import Record
from tfnmt.formats.names import Format, format_of
from tfnmt.formats.pairs import PairReader
from tfnmt.memory.index import KeyTable, Lists, WordIndex, stored
from tfnmt.memory.keys import hashed, key_of, template_of, trimmed, words_of
from tfnmt.memory.lookup import Entries, Memory
from tfnmt.memory.paragraphs import sentence_pairs
from tfnmt.memory.similarity import NO_FORM
from tfnmt.text.sentences import split_rows
from tfnmt.text.spans import mask

CHUNK = 2_000  # pairs analysed at once
MOST_LISTED_BYTES = 4_000  # a longer entry is found only by its key


class Pairs(NamedTuple):
    """All are [pairs]."""

    source: tf.Tensor
    target: tf.Tensor
    context: tf.Tensor
    form: tf.Tensor
    file: tf.Tensor  # higher for a file that was named later
    is_general: tf.Tensor  # false if a msgctxt narrows its meaning; an id or a key only says where it is used


class Facts(NamedTuple):
    """What ranks and finds entries. All are [entries], and texts are hashed."""

    source: np.ndarray
    template: np.ndarray
    target: np.ndarray
    context: np.ndarray
    form: np.ndarray
    file: np.ndarray
    is_general: np.ndarray
    is_whole: np.ndarray  # a pair as it was given, and not a sentence of one
    is_short: np.ndarray
    words: np.ndarray  # how many it has


def read_memory(paths: Sequence[str | Path], **reading: Any) -> Memory:
    """The memory of these files and folders. `reading` is for `PairReader`."""
    return build_memory(PairReader([Path(path) for path in paths], **reading).records())


def build_memory(records: Iterable[Record]) -> Memory:
    with tf.device("CPU"):
        sources, targets, words, parts = map(list, zip(*analysed(records), strict=True))
        facts = Facts(*map(np.concatenate, zip(*parts, strict=True)))
        del parts
        ranked = by_preference(facts)
        table = key_table(facts, ranked)
        # One entry speaks for all that have its template, so that a text's few matches differ.
        _, listed = winners([(key_of(facts.template, 0, facts.form), facts.is_short)], ranked)
        index = WordIndex(Lists(gathered(words), facts.words), listed)
        entries = Entries(gathered(sources), gathered(targets), stored(np.append(facts.form, np.int32(NO_FORM))))
        return Memory(entries, table, index, int(facts.is_whole.sum()))


def analysed(records: Iterable[Record]) -> Iterator[tuple]:
    """`analyse` on every core, while the next chunk is read. Results are copied out as they come, so that the
    threads can use their memory again."""

    def copied(job: Future) -> tuple:
        return tf.nest.map_structure(lambda tensor: tensor.numpy(), job.result())

    jobs: deque[Future] = deque()
    with ThreadPoolExecutor(cores()) as pool:
        for chunk in chunks_of(records):
            jobs.append(pool.submit(analyse, chunk))
            if len(jobs) > cores():
                yield copied(jobs.popleft())
        yield from map(copied, jobs)


def chunks_of(records: Iterable[Record]) -> Iterator[Pairs]:
    def rows() -> Iterator[tuple]:
        for file, (path, group) in enumerate(groupby(records, lambda record: record.path)):
            has_ids = format_of(path) is not Format.PO
            for source, target, context, form, _ in group:
                yield source, target, context, NO_FORM if form is None else form, file, has_ids or not context

    for chunk in batched(rows(), CHUNK, strict=False):
        sources, targets, contexts, forms, files, is_general = zip(*chunk, strict=True)
        source, target, context = (
            np.array([text.encode(errors="replace") for text in texts], object)
            for texts in (sources, targets, contexts)
        )
        yield Pairs(source, target, context, np.array(forms, np.int32), np.array(files, np.int32), np.array(is_general))


@tf.function(
    input_signature=[Pairs(*(tf.TensorSpec([None], dtype) for dtype in [tf.string] * 3 + [tf.int32] * 2 + [tf.bool]))],
    autograph=False,
)
def analyse(pairs: Pairs) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor, Facts]:
    """The sources, targets, flat words and facts of the entries: each pair, and each of its sentences."""
    with tf.device("CPU"):
        count, whole = tf.size(pairs.source), trimmed(pairs.source)
        masked = mask(whole).text
        pieces = split_rows(masked, outer_tags=False)
        long = tf.unique(pieces.owner[pieces.matched & (pieces.text != tf.gather(masked, pieces.owner))]).y
        sentences, translations, owner = sentence_pairs(tf.gather(whole, long), tf.gather(pairs.target, long))

        sources, targets = tf.concat([whole, sentences], axis=0), tf.concat([pairs.target, translations], axis=0)
        pair = tf.concat([tf.range(count), tf.gather(long, owner)], axis=0)
        templates = template_of(tf.concat([masked, mask(sentences).text], axis=0))
        words = words_of(templates)
        facts = Facts(
            source=hashed(sources, "source"),
            template=hashed(templates, "template"),
            target=hashed(targets, "target"),
            context=tf.gather(hashed(pairs.context, "context"), pair),
            form=tf.gather(pairs.form, pair),
            file=tf.gather(pairs.file, pair),
            is_general=tf.gather(pairs.is_general, pair),
            is_whole=tf.range(tf.size(pair)) < count,
            is_short=tf.strings.length(sources) + tf.strings.length(targets) <= MOST_LISTED_BYTES,
            words=words.row_lengths(),
        )
        return sources, targets, words.values, facts


def gathered(chunks: list[np.ndarray]) -> tf.Variable:
    """The values of `chunks`, and a blank. The list is emptied on the way, so that they are never held twice."""
    end = sum(map(len, chunks))
    variable = stored(tf.zeros([end + 1], tf.as_dtype(chunks[0].dtype)))
    while chunks:
        chunk = tf.constant(chunks.pop(), variable.dtype)
        variable.scatter_update(tf.IndexedSlices(chunk, tf.range(end - len(chunk), end)))
        end -= len(chunk)
    return variable


def by_preference(facts: Facts) -> np.ndarray:
    """The entries' numbers, the most preferred first."""
    in_file = counts_of(key_of(facts.source, facts.target, facts.file).numpy())
    in_all = counts_of(key_of(facts.source, facts.target, facts.form).numpy())
    latest = np.arange(len(facts.source))
    return np.lexsort([latest, in_all, in_file, facts.file, facts.is_whole, -facts.form])[::-1]  # the last key leads


def counts_of(keys: np.ndarray) -> np.ndarray:
    """How often each of `keys` occurs among them."""
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    return sizes[group]


def key_table(facts: Facts, ranked: np.ndarray) -> KeyTable:
    """Each entry is filed by its source and by its template, with and without its context and its form."""
    no_context = hashed(tf.constant(""), "context").numpy()
    has_id = facts.is_general & (facts.context != no_context)  # so it also serves a text with no context
    every = np.ones(len(ranked), bool)

    def filings() -> Iterator[tuple[tf.Tensor, np.ndarray]]:
        for text in (facts.source, facts.template):
            has_rivals = counts_of(text) > 1  # or else context decides nothing
            for context, in_context in ((0, every), (facts.context, has_rivals), (no_context, has_rivals & has_id)):
                for form, in_form in ((facts.form, every), (NO_FORM, facts.form != NO_FORM)):
                    yield key_of(text, context, form), in_context & in_form

    return KeyTable(*winners(filings(), ranked))


def winners(filings: Iterable[tuple[tf.Tensor, np.ndarray]], ranked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys, ascending, and the most preferred entry of each. A filing has a key for every entry, and
    flags the entries to which that applies."""
    keys, ranks = [], []
    for key, applies in filings:
        ranks.append(np.flatnonzero(applies[ranked]).astype(np.int32))
        keys.append(key.numpy()[ranked[ranks[-1]]])
    every_key, every_rank = np.concatenate(keys), np.concatenate(ranks)
    del keys, ranks
    order = np.argsort(every_key)
    every_key.sort()
    is_first = np.ones(len(order), bool)
    is_first[1:] = every_key[1:] != every_key[:-1]
    starts = np.flatnonzero(is_first)
    return every_key[starts], ranked[np.minimum.reduceat(every_rank[order], starts)].astype(np.int32)
