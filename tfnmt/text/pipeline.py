"""The steps from raw text to token ids, in their order. Training and translation share them."""

from typing import NamedTuple

import tensorflow as tf

from tfnmt.config.search import SearchConfig
from tfnmt.text.cleaning import calm, finish, fold, repair, respace
from tfnmt.text.glossary import Glossary
from tfnmt.text.pieces import Pieces, join, table
from tfnmt.text.sentences import split_rows
from tfnmt.text.spans import mask, mask_pairs, unmask
from tfnmt.text.subwords import Subwords
from tfnmt.text.vocabulary import Vocabulary


class Document(NamedTuple):
    """Rows cut into pieces: sentences, which are translated, and what lies between, which is copied."""

    source: tf.RaggedTensor  # [sentences, None], ids
    row: tf.Tensor  # [sentences]
    rows: tf.Tensor  # how many there are
    pieces: Pieces
    piece: tf.Tensor  # [sentences]
    spans: tf.Tensor  # [spans]


class Pipeline(tf.Module):
    def __init__(self, vocabulary: Vocabulary, config: SearchConfig, glossary: dict[str, str] | None = None) -> None:
        super().__init__()
        self.vocabulary, self.config = vocabulary, config
        self.subwords = Subwords(vocabulary.subwords)
        self.spellings = table(vocabulary.spellings)
        self.glossary = Glossary(glossary) if glossary else None

    def read(self, rows: tf.Tensor) -> Document:
        rows = self.glossary.mark(rows) if self.glossary else repair(rows)
        masked = mask(rows, self.config.protect, self.vocabulary.source_characters)
        joiner, limit = self.vocabulary.sentence_joiner, self.vocabulary.sentence_characters
        pieces = split_rows(masked.text, joiner, limit, self.config.split_sentences)
        piece = tf.cast(tf.where(pieces.matched)[:, 0], tf.int32)
        source = self.encode_source(tf.gather(pieces.text, piece))
        return Document(source, tf.gather(pieces.owner, piece), tf.size(rows), pieces, piece, masked.spans)

    def write(self, document: Document, target: tf.RaggedTensor, ranks: tf.Tensor) -> tf.Tensor:
        """Finished text [rows, ranks], from ids [ranks * sentences, None]."""
        masked, piece = document.pieces.text, document.piece
        # Where search wrote nothing but spaces, the source stands, so that text never comes back blank.
        written = tf.reshape(finish(self.subwords.decode(target)), [ranks, -1])
        written = tf.where(written == "", tf.gather(masked, piece), written)
        every = tf.tensor_scatter_nd_update(tf.repeat(masked[:, None], ranks, 1), piece[:, None], tf.transpose(written))
        hypothesis = tf.range(tf.size(every))
        filled = unmask(tf.reshape(every, [-1]), hypothesis, hypothesis // ranks, masked, document.spans)
        return join(tf.reshape(filled, tf.shape(every)), document.pieces.owner, document.rows)

    def token_names(self, document: Document, ids: tf.RaggedTensor, sentence: tf.Tensor) -> tf.Tensor:
        """Each token of `ids` as text, flat. Row n is the source, or a translation, of `sentence[n]`."""
        row = tf.cast(ids.value_rowids(), tf.int32)
        piece = tf.gather(tf.gather(document.piece, sentence), row)
        return unmask(self.subwords.names(ids.values), row, piece, document.pieces.text, document.spans)

    def encode_source(self, masked: tf.Tensor) -> tf.RaggedTensor:
        return self.subwords.encode(respace(calm(fold(masked), self.spellings)))

    def encode_target(self, masked: tf.Tensor) -> tf.RaggedTensor:
        return self.subwords.encode(respace(masked))

    def encode_pairs(self, sources: tf.Tensor, targets: tf.Tensor) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        known = self.vocabulary.source_characters
        sources, targets = mask_pairs(repair(sources), repair(targets), self.config.protect, known)
        return self.encode_source(sources), self.encode_target(targets)
