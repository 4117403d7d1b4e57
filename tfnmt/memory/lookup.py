"""A translation memory, searched with TensorFlow's own ops: in an export, or in the client in front of any model."""

from typing import NamedTuple

import tensorflow as tf

from tfnmt.base.graph_loops import in_batches
from tfnmt.memory.adapting import adapt
from tfnmt.memory.index import NONE, KeyTable, WordIndex
from tfnmt.memory.keys import hashed, key_of, spaced_like, template_of, trimmed, words_of
from tfnmt.memory.matches import Matches
from tfnmt.memory.similarity import ADAPTED, KNOWN, LEAST, MATCHES, NEAREST, NO_FORM
from tfnmt.text.normalising import repair
from tfnmt.text.pieces import contains
from tfnmt.text.spans import mask

LOOKUP_BYTES = 100_000  # of text looked up at once
TEXT_BYTES = 200  # what the candidates of even the shortest text count as


class Entries(NamedTuple):
    """Variables [entries + 1]. The last entry is blank, and stands for none."""

    source: tf.Variable
    target: tf.Variable
    form: tf.Variable


class Memory(tf.Module):
    """Made by `building.build_memory`. Its length is the number of pairs that it was made from."""

    def __init__(self, entries: Entries, table: KeyTable, index: WordIndex, pairs: int) -> None:
        super().__init__()
        self.sources, self.targets, self.forms = entries
        self.table, self.index, self.pairs = table, index, pairs

    def __len__(self) -> int:
        return self.pairs

    def look_up(self, texts: tf.Tensor, contexts: tf.Tensor, forms: tf.Tensor) -> Matches:
        """The matches of `texts` [n], which have these `contexts` (or "") and plural `forms` (or NO_FORM)."""
        texts = repair(texts)
        bare, contexts = trimmed(texts), hashed(contexts, "context")
        known = self.preferred(hashed(bare, "source"), contexts, forms)
        known = tf.where(self.read(self.sources, known) == bare, known, NONE)
        others = tf.where((known == NONE) & (bare != ""))[:, 0]

        def look_up_batch(numbers: tf.Tensor) -> tuple[tf.Tensor, ...]:
            return self.closest(*(tf.gather(x, tf.gather(others, numbers)) for x in (bare, contexts, forms)))

        sizes = tf.strings.length(tf.gather(bare, others)) + TEXT_BYTES
        order, found = in_batches(look_up_batch, sizes, LOOKUP_BYTES, (tf.int32, tf.float32, tf.string))

        is_known = (known != NONE)[:, None] & (tf.range(MATCHES) == 0)  # [n, MATCHES]
        as_known = (
            tf.where(is_known, known[:, None], NONE),
            tf.where(is_known, KNOWN, 0.0),
            tf.where(is_known, self.read(self.targets, known)[:, None], ""),
        )
        entries, similarity, approved = (
            tf.tensor_scatter_nd_update(every, tf.gather(others, order)[:, None], tf.reshape(some, [-1, MATCHES]))
            for every, some in zip(as_known, found, strict=True)
        )
        approved = spaced_like(texts, approved)
        return Matches(self.read(self.sources, entries), self.read(self.targets, entries), similarity, approved)

    def closest(self, texts: tf.Tensor, contexts: tf.Tensor, forms: tf.Tensor) -> tuple[tf.Tensor, ...]:
        """For texts that the memory lacks: entries, similarities and approved translations, all [n, MATCHES]."""
        templates = template_of(mask(texts).text)
        templates = tf.where(contains(templates, r"\pL"), templates, "")  # mere spans are like any other spans
        alike = tf.where(templates == "", NONE, self.preferred(hashed(templates, "template"), contexts, forms))
        places = tf.where(alike != NONE)
        pairs = (self.read(side, tf.gather_nd(alike, places)) for side in (self.sources, self.targets))
        adapted = adapt(tf.gather_nd(texts, places), *pairs)
        approved = tf.tensor_scatter_nd_update(tf.fill(tf.shape(texts), ""), places, adapted)
        likeness = tf.where(approved != "", ADAPTED, tf.where(alike != NONE, NEAREST, 0.0))

        entries, similarity = self.index(words_of(templates))
        is_fit = (similarity >= LEAST) & (entries != alike[:, None]) & self.has_form(entries, forms[:, None])
        similarity = tf.where(is_fit, tf.minimum(similarity, NEAREST), 0.0)
        similarity, best = tf.math.top_k(tf.concat([likeness[:, None], similarity], axis=1), MATCHES)
        entries = tf.gather(tf.concat([alike[:, None], entries], axis=1), best, batch_dims=1)
        return tf.where(similarity > 0, entries, NONE), similarity, tf.where(best == 0, approved[:, None], "")

    def preferred(self, texts: tf.Tensor, contexts: tf.Tensor, forms: tf.Tensor) -> tf.Tensor:
        """The entry for each of the hashed `texts` [n], or NONE: of the same form, and then the same context,
        if there is one. Among those that are equal in both, the table holds only the winner."""
        keys = tf.stack([key_of(texts, context, form) for form in (forms, NO_FORM) for context in (contexts, 0)], 1)
        entries = tf.reshape(self.table(tf.reshape(keys, [-1])), tf.shape(keys))  # [n, 4]
        entries = tf.where(self.has_form(entries, forms[:, None]), entries, NONE)
        first = tf.math.top_k(tf.cast(entries != NONE, tf.int32)).indices
        return tf.gather(entries, first[:, 0], batch_dims=1)

    def has_form(self, entries: tf.Tensor, forms: tf.Tensor) -> tf.Tensor:
        """False where an entry translates another plural form than the one wanted."""
        own = self.read(self.forms, entries)
        return (own == forms) | (own == NO_FORM) | (forms == NO_FORM)

    @staticmethod
    def read(field: tf.Variable, entries: tf.Tensor) -> tf.Tensor:
        return tf.gather(field, entries % field.shape[0])
