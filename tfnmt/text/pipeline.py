"""Raw text to token ids, and token ids to finished text. Training and translation share these steps."""

from typing import NamedTuple

import tensorflow as tf

from tfnmt.base.ids import FIRST_ORDINARY, FIRST_SPAN
from tfnmt.config.search import SearchConfig
from tfnmt.text import characters
from tfnmt.text.characters import JOINER, NUMBER_END, STAND_INS
from tfnmt.text.form import Form
from tfnmt.text.glossary import Glossary
from tfnmt.text.normalising import repair
from tfnmt.text.pieces import Pieces, contains, find, join, replace_all, when_any
from tfnmt.text.reading import Reader
from tfnmt.text.sentences import split_rows
from tfnmt.text.spacing import detokenise, keep_apart, settle_spaces
from tfnmt.text.spans import KIND, Masked, join_touching
from tfnmt.text.stand_ins import Spans, unmask
from tfnmt.text.subwords import Subwords
from tfnmt.text.vocabulary import Vocabulary


class Layout(NamedTuple):
    """Rows cut into pieces: sentences, which are translated, and what lies between, which is copied."""

    pieces: Pieces  # as they are in the source
    places: tf.Tensor  # [sentences, 1], among the pieces
    rows: tf.Tensor  # how many there are


class Document(NamedTuple):
    """The sentences of some rows, and all that writing their translations needs."""

    source: tf.RaggedTensor  # [sentences, None], ids
    row: tf.Tensor  # [sentences]
    converted: tf.Tensor  # [sentences], true in a row with a number that the target language counts differently
    layout: Layout
    spans: Spans
    form: Form | tuple[()]


class Pipeline(tf.Module):
    def __init__(self, vocabulary: Vocabulary, config: SearchConfig, glossary: dict[str, str] | None = None) -> None:
        super().__init__()
        self.vocabulary, self.config = vocabulary, config
        self.reader = Reader(vocabulary.source_characters, vocabulary.spellings, vocabulary.conventions, config.protect)
        self.subwords = Subwords(vocabulary.subwords)
        self.glossary = Glossary(glossary) if glossary else None

    def read(self, rows: tf.Tensor) -> Document:
        """Mask the spans of raw `rows` [rows], cut them into sentences, take off their form, and tokenise."""
        masked, converted = self.reader.mask_sources(self.glossary.mark(rows) if self.glossary else repair(rows))
        masked = join_touching(masked)
        pieces = split_rows(masked.text, self.vocabulary.sentence_characters, self.config.split_sentences)
        places = tf.where(pieces.matched)
        row = tf.gather_nd(pieces.owner, places)

        kinds = find(pieces.text, KIND)
        in_sentences = tf.gather_nd(masked.spans, tf.where(tf.gather(pieces.matched, kinds.owner)))
        text, spans, form = self.reader.sentences(Masked(tf.gather_nd(pieces.text, places), in_sentences))
        layout = Layout(pieces._replace(text=kinds.replaced(masked.spans)), places, tf.size(rows))
        return Document(self.subwords.encode(text), row, tf.gather(converted, row), layout, spans, form or ())

    def write(self, document: Document, target: tf.RaggedTensor, ranks: tf.Tensor) -> tf.Tensor:
        """Finished text [rows, ranks], from ids [ranks * sentences, None]."""
        pieces, places, rows = document.layout
        sentence = tf.tile(tf.range(tf.size(document.row)), [ranks])
        bare = detokenise(self.subwords.decode(target))
        text = bare
        if self.reader.form:
            text = self.reader.form.put_on(bare, Form(*(tf.gather(part, sentence) for part in document.form)))

        def with_spans() -> tf.Tensor:
            return settle_spaces(unmask(keep_apart(text), tf.range(tf.size(text)), sentence, document.spans))

        written = when_any(contains(text, f"[{STAND_INS}]"), with_spans, text)
        # Where search wrote nothing, the source stands, so that text never comes back blank.
        untranslated = tf.gather(tf.gather_nd(pieces.text, places), sentence)
        written = tf.where(contains(bare, r"[^\pZ\pP]"), written, untranslated)

        every = tf.tile(pieces.text[:, None], [1, ranks])  # [pieces, ranks]
        every = tf.tensor_scatter_nd_update(every, places, tf.transpose(tf.reshape(written, [ranks, -1])))
        # Even where sentences need no space between them, 2016. 2017 must not become one number.
        joiners = (rf"([\w.,:;!?%]){JOINER}", r"\1 "), (JOINER, self.vocabulary.sentence_joiner)
        return replace_all(join(every, pieces.owner, rows), *joiners)

    def token_names(self, document: Document, ids: tf.RaggedTensor, sentence: tf.Tensor) -> tf.Tensor:
        """Each token of `ids` as text, flat. Row n is the source, or a translation, of `sentence[n]`."""
        own = [characters.of_token(token) for token in range(FIRST_SPAN, FIRST_ORDINARY)]
        shown = [""] * FIRST_SPAN + [character * (character in STAND_INS) for character in own]
        is_special = (ids.values >= FIRST_SPAN) & (ids.values < FIRST_ORDINARY)
        names = tf.where(
            is_special, tf.gather(shown, tf.where(is_special, ids.values, 0)), self.subwords.names(ids.values)
        )
        row = tf.cast(ids.value_rowids(), tf.int32)
        return tf.strings.regex_replace(unmask(names, row, tf.gather(sentence, row), document.spans), NUMBER_END, "")

    def encode_pairs(
        self, sources: tf.Tensor, targets: tf.Tensor, drop_strays: tf.Tensor | bool = False
    ) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        """Ids of raw pairs, each side taken as one sentence. With `drop_strays`, a target's spans that its source
        lacks become holes, where they would otherwise be spelled."""
        sources, targets = self.reader.pairs(repair(sources), repair(targets), drop_strays)
        return self.subwords.encode(sources), self.subwords.encode(targets)
