"""Names and acronyms are copied, unless the corpus shows that they are translated. So are words and symbols
with a character that training never saw."""

import enum
from collections.abc import Mapping

import tensorflow as tf

from tfnmt.text.characters import INITIAL, KINDS, NAME, TERM, VALUE, WORD_CHARACTERS, character_class
from tfnmt.text.normalising import normalise
from tfnmt.text.patterns import any_of
from tfnmt.text.pieces import Found, contains, lower, matches, when_any
from tfnmt.text.spans import ORDINARY, Masked, refine

LETTER = f"[{WORD_CHARACTERS}]"
KEY_MARK = "(?:&amp;|[&_~])"  # before an accelerator key
BRACKETED_KEY = r"\([&_~][A-Za-z]\)"  # as in 保存(&S)
PART_OF_FORM = rf"{BRACKETED_KEY}|\\'"  # which is taken off later, and is no span
CAPITALISED, IN_CAPITALS = r"\p{Lu}\P{Lu}*", r"\p{Lu}\p{Lu}\P{Ll}*"
SENTENCE_IN_CAPITALS = r"(?:[^\p{Ll}\p{Lo}]*\p{Lu}\PL){2}[^\p{Ll}\p{Lo}]*\p{Lu}[^\p{Ll}\p{Lo}]*"  # three words or more
PREFIX, SUFFIX = 5, 7  # so many letters in common make a new word kin to a known one


class Seen(enum.IntFlag):
    """What the corpus showed of a word. The first two are of one spelling, the others of its lowercase form."""

    COPIED = enum.auto()
    TRANSLATED = enum.auto()
    ORDINARY = enum.auto()
    STRESSABLE = enum.auto()  # in capitals it is a stressed word, as NOT is, and no acronym
    HAS_PREFIX = enum.auto()  # the key is the start of an ordinary word
    HAS_SUFFIX = enum.auto()
    LOWERCASE_IN_TARGETS = enum.auto()


def word_keys(words: tf.Tensor) -> tf.Tensor:
    """Words are stored as hashes, so that a model's files do not list its corpus's rare names."""
    return tf.strings.to_hash_bucket_fast(words, 2**48)


class Words(tf.Module):
    def __init__(self, seen: Mapping[int, int]) -> None:
        super().__init__()
        keys, flags = tf.constant([-1, *seen], tf.int64), tf.constant([0, *seen.values()], tf.int64)
        self.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, flags), 0)

    def flags(self, words: tf.Tensor) -> tf.Tensor:
        return tf.reshape(self.table.lookup(word_keys(words)), [-1])


def has(flags: tf.Tensor, flag: Seen) -> tf.Tensor:
    return tf.bitwise.bitwise_and(flags, int(flag)) != 0


class NameFinder:
    """Makes spans of a source's names.

    Args:
        known_characters: Those that the sources in training had.
        words: None under the rules of format 1, where only an unknown character makes a name.
        capitals_mark_names: False in a language such as German, where they mark nouns.
        unspaced: Whether the source language is Chinese or Japanese, where any word in letters may be a name.
    """

    def __init__(self, known_characters: str, words: Words | None, capitals_mark_names: bool, unspaced: bool) -> None:
        self.words, self.capitals_mark_names, self.unspaced = words, capitals_mark_names, unspaced
        self.known = rf"{character_class(known_characters)}\s\v\pZ\x{{85}}"
        # For speed, only words with one of these are looked up.
        signs = [rf"[^\PL{self.known}]", rf"{LETTER}[^\PM{self.known}]"]
        if words:
            signs += [LETTER if unspaced else r"\p{Lu}", KEY_MARK + LETTER]
        word, unknown_symbols = f"{LETTER}*(?:{any_of(*signs)}{LETTER}*)+", rf"[^\pL{self.known}{KINDS}]+"
        self.pattern = any_of(PART_OF_FORM, word, unknown_symbols)

    def in_sources(self, masked: Masked) -> Masked:
        return refine(masked, self.pattern, lambda found: self.kinds(found, masked.text))

    def kinds(self, found: Found, rows: tf.Tensor) -> tf.Tensor:
        spelled = normalise(without_key_marks(found.text) if self.words else found.text)
        lowercase = lower(spelled)
        # The model never meets the capitals of a word that it reads in lower case.
        as_read = lowercase if self.capitals_mark_names else tf.where(matches(spelled, IN_CAPITALS), lowercase, spelled)
        is_span = ~matches(as_read, f"[{self.known}]*")
        has_letters = contains(spelled, r"\pL")
        if self.words:
            is_span |= has_letters & self.is_name(self.words, found, spelled, lowercase, rows)
            is_span &= ~matches(found.text, PART_OF_FORM)
        return tf.where(is_span, tf.where(has_letters, kinds_of_names(spelled), VALUE), ORDINARY)

    def is_name(
        self, words: Words, found: Found, spelled: tf.Tensor, lowercase: tf.Tensor, rows: tf.Tensor
    ) -> tf.Tensor:
        """What the corpus showed of this very spelling decides. Failing that, the word's shape does."""
        of_spelling, of_word = words.flags(spelled), words.flags(lowercase)
        is_known = has(of_word, Seen.ORDINARY)
        capitalised, in_capitals = matches(spelled, CAPITALISED), matches(spelled, IN_CAPITALS)
        shouted = in_capitals & tf.gather(is_shouted(rows), found.owner)

        # A capital is no sign of a name at the start of a sentence, in a title, or amid capitals.
        new = (capitalised | shouted) & ~is_known
        is_kin = when_any(new, lambda: new & is_like_known(words, lowercase) & ~is_amid_prose(found, rows), new)
        is_word = (capitalised | shouted) & (is_known | is_kin)
        is_stressed = in_capitals & has(of_word, Seen.STRESSABLE)
        is_word |= is_stressed
        is_word |= (spelled == lowercase) & (is_known | (not self.unspaced))
        if not self.capitals_mark_names:
            is_word |= capitalised
        # A mark inside a word, or _ anywhere, is an accelerator key only if the rest is a word that we know.
        is_word &= is_known | ~contains(found.text, rf"\pL{KEY_MARK}|_")
        # A corpus may keep AND as a keyword or on a sign, but a sentence in capitals has no other way to spell "and".
        in_sentence = is_stressed & tf.gather(matches(rows, SENTENCE_IN_CAPITALS), found.owner)
        return has(of_spelling, Seen.COPIED) & ~in_sentence | ~(is_word | has(of_spelling, Seen.TRANSLATED))


def is_like_known(words: Words, lowercase: tf.Tensor) -> tf.Tensor:
    start = tf.strings.substr(lowercase, 0, PREFIX, "UTF8_CHAR")
    end = tf.strings.regex_replace(lowercase, f"^.*(.{{{SUFFIX}}})$", r"\1")
    return has(words.flags(start), Seen.HAS_PREFIX) | has(words.flags(end), Seen.HAS_SUFFIX)


def is_amid_prose(found: Found, rows: tf.Tensor) -> tf.Tensor:
    """Whether each word follows one in lower case, or follows a capitalised one in a row that is no title."""
    before = tf.gather_nd(found.pieces.text, found.places - 1)
    no_title = tf.gather(contains(rows, r"(?:^|\s)\p{Ll}{4}"), found.owner)
    return contains(before, r"""\p{Ll},?\s+["'“‘(]?$""") | (before == " ") & no_title


def kinds_of_names(words: tf.Tensor) -> tf.Tensor:
    plain = tf.where(matches(words, r"\p{Lu}"), INITIAL, NAME)
    return tf.where(contains(words, r"\pL\p{Lu}"), TERM, plain)


def without_key_marks(texts: tf.Tensor) -> tf.Tensor:
    return tf.strings.regex_replace(texts, rf"{KEY_MARK}(\pL)", r"\1")


def is_shouted(masked_texts: tf.Tensor) -> tf.Tensor:
    """Whether a text has no small letters, or two words in capitals side by side."""
    return ~contains(masked_texts, r"[\p{Ll}\p{Lo}]") | contains(masked_texts, r"\p{Lu}\p{Lu} \p{Lu}\p{Lu}")
