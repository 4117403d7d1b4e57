"""The steps from raw text to token ids, in their order. Training and translation share them."""

import tensorflow as tf

from tfnmt.config import SearchConfig
from tfnmt.text.cleaning import calm, fold, repair, respace
from tfnmt.text.glossary import Glossary
from tfnmt.text.pieces import Pieces, table
from tfnmt.text.sentences import split_rows
from tfnmt.text.spans import Masked, mask, mask_pairs
from tfnmt.text.subwords import Subwords
from tfnmt.text.vocabulary import Vocabulary


class Pipeline(tf.Module):
    def __init__(self, vocabulary: Vocabulary, config: SearchConfig, glossary: dict[str, str] | None = None) -> None:
        super().__init__()
        self.vocabulary, self.config = vocabulary, config
        self.subwords = Subwords(vocabulary.subwords)
        self.spellings = table(vocabulary.spellings)
        self.glossary = Glossary(glossary) if glossary else None
        self.shortlist = vocabulary.shortlist if config.shortlist else None
        if self.shortlist:  # a constant would be copied into each signature
            self.companions = tf.Variable(self.shortlist.companions, trainable=False)

    def allowed_targets(self, source: tf.Tensor) -> tf.Tensor:
        """Flags [batch, vocabulary] for ids [batch, source]. A token may always be copied."""
        batch, size = tf.shape(source)[0], len(self.vocabulary)
        if not self.shortlist:
            return tf.fill([batch, size], True)
        own = tf.concat([source, tf.reshape(tf.gather(self.companions, source), [batch, -1])], axis=1)
        common = tf.math.bincount(self.shortlist.common, minlength=size)
        return tf.raw_ops.DenseBincount(input=own, size=size, weights=tf.zeros([0], tf.int32)) + common > 0

    def sentences(self, rows: tf.Tensor) -> tuple[Pieces, Masked]:
        rows = self.glossary.mark(rows) if self.glossary else repair(rows)
        masked = mask(rows, self.config.protect, self.vocabulary.source_characters)
        joiner, limit = self.vocabulary.sentence_joiner, self.vocabulary.sentence_characters
        return split_rows(masked.text, joiner, limit, self.config.split_sentences), masked

    def encode_source(self, masked: tf.Tensor) -> tf.RaggedTensor:
        return self.subwords.encode(respace(calm(fold(masked), self.spellings)))

    def encode_target(self, masked: tf.Tensor) -> tf.RaggedTensor:
        return self.subwords.encode(respace(masked))

    def encode_pairs(self, sources: tf.Tensor, targets: tf.Tensor) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        known = self.vocabulary.source_characters
        sources, targets = mask_pairs(repair(sources), repair(targets), self.config.protect, known)
        return self.encode_source(sources), self.encode_target(targets)
