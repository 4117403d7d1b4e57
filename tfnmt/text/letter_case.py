"""Letter case is a sentence's form: it is taken off before the model, and put back after it."""

import tensorflow as tf

from tfnmt.text.characters import CAPITALS_OFF, CAPITALS_ON, CLOSINGS, OPENINGS, VALUES
from tfnmt.text.names import Seen, Words, has
from tfnmt.text.pieces import contains, find, lower, when_any

WORD = r"[\pL\pM]+"
BEFORE_FIRST_LETTER = rf"^[^\pL\d{VALUES}]*"
_CAPITALS = r"\p{Lu}[\p{Lu}\pM]+"
IN_CAPITALS = rf"(?:\b\p{{Lu}} )*{_CAPITALS}(?:[^\p{{Ll}}\p{{Lo}}{OPENINGS}{CLOSINGS}]*{_CAPITALS})?\p{{Ll}}*"


def upper(texts: tf.Tensor) -> tf.Tensor:
    return tf.strings.upper(texts, "utf-8")


def is_in_capitals(sentences: tf.Tensor) -> tf.Tensor:
    return ~contains(sentences, r"[\p{Ll}\p{Lo}]") & contains(sentences, r"\p{Lu}\p{Lu}")


def mark_capitals(sentences: tf.Tensor, words: Words) -> tf.Tensor:
    """Wrap each stretch of stressed words in the tags for capitals. Acronyms that get translated are not stressed."""
    found = find(sentences, IN_CAPITALS)
    plain = has(words.flags(found.text), Seen.TRANSLATED) | contains(found.text, r"\p{Ll}")
    return found.replaced(tf.where(plain, found.text, CAPITALS_ON + found.text + CAPITALS_OFF))


def apply_capitals(translations: tf.Tensor) -> tf.Tensor:
    """Write what follows CAPITALS_ON in capitals, up to any CAPITALS_OFF."""
    found = find(translations, f"{CAPITALS_ON}[^{CAPITALS_OFF}]*")
    return tf.strings.regex_replace(found.replaced(upper(found.text)), f"[{CAPITALS_ON}{CAPITALS_OFF}]", "")


def capitalise(translations: tf.Tensor) -> tf.Tensor:
    rest = tf.strings.regex_replace(translations, BEFORE_FIRST_LETTER + r"\pL?", "")
    size = tf.strings.length(translations) - tf.strings.length(rest)
    start = tf.strings.substr(translations, tf.zeros_like(size), size)
    return upper(start) + rest


def decapitalise(targets: tf.Tensor, words: Words) -> tf.Tensor:
    """Give each target's first word the case that it has within a sentence."""
    first = find(targets, BEFORE_FIRST_LETTER + r"\p{Lu}[\p{Ll}\pM]*\p{Lu}?")
    word = tf.strings.regex_replace(first.text, BEFORE_FIRST_LETTER, "")
    usually_lowercase = has(words.flags(lower(word)), Seen.LOWERCASE_IN_TARGETS) & ~contains(word, r".\p{Lu}")
    return first.replaced(tf.where(usually_lowercase, lower(first.text), first.text))


def truecase(sentences: tf.Tensor, spellings: tf.lookup.StaticHashTable) -> tf.Tensor:
    """Give sentences IN CAPITALS their usual case, for a model that reads case. `spellings` has the words
    that are not all lowercase."""
    shouted = is_in_capitals(sentences)

    def recased() -> tf.Tensor:
        words = find(lower(sentences), WORD)
        usual = tf.reshape(spellings.lookup(words.text), [-1])
        return tf.where(shouted, capitalise(words.replaced(tf.where(usual == "", words.text, usual))), sentences)

    return when_any(shouted, recased, sentences)
