"""A sentence's form: its letter case, its ending and its accelerator key. The model translates only the words."""

from typing import NamedTuple

import tensorflow as tf

from tfnmt.text import accelerators, letter_case
from tfnmt.text.characters import CAPITALS_ON, IS_NAME
from tfnmt.text.endings import ends_inside_quotes, split_endings
from tfnmt.text.names import Words
from tfnmt.text.pieces import contains, lower, table, when_any

NOTHING = "∅"  # an empty ending, where a table's "" means that it has no entry


class Form(NamedTuple):
    """All are [sentences]."""

    ending: tf.Tensor  # in the target's punctuation
    own_ending: tf.Tensor  # true where the model's ending stands instead
    capitalised: tf.Tensor
    in_capitals: tf.Tensor
    key: tf.Tensor  # such as &S, or empty
    escapes_apostrophes: tf.Tensor  # as Android's strings do


class FormKeeper(tf.Module):
    """Takes the form off sentences that have numbered stand-ins, and puts it on their translations."""

    def __init__(self, endings: dict[str, tuple[str, str]], words: Words, lowercases: bool) -> None:
        super().__init__()
        self.words, self.lowercases = words, lowercases
        self.read_as = table({source or NOTHING: read or NOTHING for source, (read, _) in endings.items()})
        self.written_as = table({source or NOTHING: written or NOTHING for source, (_, written) in endings.items()})
        self.usual_ending = endings["."][0]

    def take_off(self, sentences: tf.Tensor, stress: bool = True) -> tuple[tf.Tensor, Form]:
        """What the model reads, and the form. With `stress`, words in capitals are marked as such."""
        none = tf.fill(tf.shape(sentences), "")
        key, words = when_any(
            contains(sentences, "[&_~]"),
            lambda: (accelerators.keys_of(sentences), accelerators.without_keys(sentences)),
            (none, sentences),
        )
        escapes = contains(words, r"\\'")
        words, ending = split_endings(tf.strings.regex_replace(words, r"\\'", "'"))
        entry = tf.strings.regex_replace(ending, r"^\pZ+", "")
        entry = tf.where(entry == "", NOTHING, entry)
        own_ending = ends_inside_quotes(sentences)
        read_as = tf.where(own_ending, "", looked_up(self.read_as, entry, self.usual_ending))

        in_capitals = letter_case.is_in_capitals(words)
        # Where the first word has no case to tell by, a sentence is known by its ending.
        starts_small = contains(words, letter_case.BEFORE_FIRST_LETTER + r"\p{Ll}")
        capitalised = contains(words, letter_case.BEFORE_FIRST_LETTER + rf"(?:\p{{Lu}}|.{IS_NAME})")
        capitalised |= ~starts_small & (own_ending | contains(ending, "[.!?。！？।؟]"))
        if stress:
            stressed = ~in_capitals & contains(words, r"\p{Lu}\p{Lu}")
            plain = words
            words = when_any(
                stressed, lambda: tf.where(stressed, letter_case.mark_capitals(plain, self.words), plain), plain
            )
        form = Form(looked_up(self.written_as, entry, ending), own_ending, capitalised, in_capitals, key, escapes)
        return (lower(words) if self.lowercases else words) + read_as, form

    def take_off_targets(self, targets: tf.Tensor, form: Form) -> tf.Tensor:
        """What the model should write, so that `put_on` makes these targets of it."""
        targets = tf.where(form.key != "", accelerators.without_keys(targets), targets)
        targets = tf.where(form.escapes_apostrophes, tf.strings.regex_replace(targets, r"\\'", "'"), targets)
        targets = tf.where(form.own_ending, targets, split_endings(targets)[0])
        targets = tf.where(form.in_capitals & letter_case.is_in_capitals(targets), lower(targets), targets)
        return tf.where(form.capitalised, letter_case.decapitalise(targets, self.words), targets)

    def put_on(self, translations: tf.Tensor, form: Form) -> tf.Tensor:
        text = tf.where(form.own_ending, translations, split_endings(translations)[0])
        text = tf.where(form.capitalised, letter_case.capitalise(text), text)

        def with_the_rest() -> tf.Tensor:
            rest = letter_case.apply_capitals(tf.where(form.in_capitals, CAPITALS_ON, "") + text)
            rest = tf.where(form.escapes_apostrophes, tf.strings.regex_replace(rest, r"\\?'", r"\\'"), rest)
            return accelerators.with_keys(rest, form.key)

        is_special = form.in_capitals | form.escapes_apostrophes | (form.key != "") | contains(text, CAPITALS_ON)
        return when_any(is_special, with_the_rest, text) + form.ending


def looked_up(endings: tf.lookup.StaticHashTable, keys: tf.Tensor, otherwise: tf.Tensor | str) -> tf.Tensor:
    found = tf.reshape(endings.lookup(keys), [-1])
    return tf.where(found == "", otherwise, tf.where(found == NOTHING, "", found))
