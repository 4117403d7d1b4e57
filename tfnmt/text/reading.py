"""From raw text to what the model reads and writes, short of tokens."""

import tensorflow as tf

from tfnmt.text.characters import TAG_PAIRS, WORD_CHARACTERS
from tfnmt.text.conventions import Conventions
from tfnmt.text.form import Form, FormKeeper
from tfnmt.text.letter_case import truecase
from tfnmt.text.names import KEY_MARK, NameFinder, Words, kinds_of_names
from tfnmt.text.normalising import normalise
from tfnmt.text.numbers import NumberWriter
from tfnmt.text.pieces import Found, find, is_among, keyed, table
from tfnmt.text.spacing import respace
from tfnmt.text.spans import KIND, ORDINARY, Masked, find_spans, join_touching, refine
from tfnmt.text.stand_ins import Spans, number_pairs, number_sentences


class Reader(tf.Module):
    """Without `conventions`, these are the rules that models of format 1 learned: no names, no hints about
    spans, one pair of tags, and the form left to the model."""

    def __init__(
        self, known_characters: str, spellings: dict[str, str], conventions: Conventions | None, protect: bool
    ) -> None:
        super().__init__()
        self.protect, self.hinted = protect, bool(conventions)
        self.tag_pairs = TAG_PAIRS if conventions else 1
        lowercases = bool(conventions and conventions.capitals_mark_names)
        self.spellings = None if lowercases else table(spellings)
        self.words = Words(conventions.words) if conventions else None
        self.names = NameFinder(
            known_characters, self.words, lowercases, bool(conventions and conventions.unspaced_source)
        )
        self.form = FormKeeper(conventions.endings, self.words, lowercases) if conventions and self.words else None
        self.numbers = NumberWriter(*conventions.notations) if conventions and conventions.notations else None

    def mask_sources(self, rows: tf.Tensor) -> tuple[Masked, tf.Tensor]:
        """Valid UTF-8 rows, masked but with touching spans not yet joined, and which had a number rescaled."""
        masked, rescaled = find_spans(rows, self.protect), tf.zeros_like(rows, tf.bool)
        if not self.protect:
            return masked, rescaled
        if self.numbers:
            masked, rescaled = self.numbers.localised(masked)
        return self.names.in_sources(masked), rescaled

    def mask_targets(self, targets: tf.Tensor, sources: Masked) -> Masked:
        """A target's names are the words that are names in its source."""
        masked = find_spans(targets, self.protect)
        if not self.protect:
            return masked
        masked = self.numbers.in_targets(masked) if self.numbers else masked
        in_sources = keyed(find(sources.text, KIND).owner, sources.spans)

        def kinds_of(found: Found) -> tf.Tensor:
            return tf.where(is_among(keyed(found.owner, found.text), in_sources), kinds_of_names(found.text), ORDINARY)

        word = f"(?:{KEY_MARK}?[{WORD_CHARACTERS}])+"
        return refine(masked, rf"{word}|[\p{{So}}\p{{Sm}}]+", kinds_of)

    def sentences(self, masked: Masked) -> tuple[tf.Tensor, Spans, Form | None]:
        """What the model reads of masked sentences, and what must be put back into their translations."""
        text, spans = number_sentences(masked, self.tag_pairs, self.hinted)
        text, form = self.form.take_off(text) if self.form else (text, None)
        return self.cleaned(text), spans, form

    def pairs(
        self, sources: tf.Tensor, targets: tf.Tensor, drop_strays: tf.Tensor | bool = False
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """What the model should read and write, for pairs of valid UTF-8 sentences."""
        masked, _ = self.mask_sources(sources)
        sides = join_touching(masked), join_touching(self.mask_targets(targets, masked))
        sources, targets = number_pairs(*sides, self.tag_pairs, self.hinted, drop_strays)
        if self.form:
            sources, form = self.form.take_off(sources, stress=False)
            targets = self.form.take_off_targets(targets, form)
        return self.cleaned(sources), respace(targets)

    def cleaned(self, sources: tf.Tensor) -> tf.Tensor:
        sources = normalise(sources)
        return respace(sources if self.spellings is None else truecase(sources, self.spellings))
