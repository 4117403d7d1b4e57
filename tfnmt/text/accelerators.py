"""Accelerator keys, as in &Save, E_xit and 保存(&S)."""

import tensorflow as tf

from tfnmt.base.writing_systems import UNSPACED_CHARACTERS
from tfnmt.text.names import BRACKETED_KEY, KEY_MARK, without_key_marks
from tfnmt.text.pieces import contains, find, lower


def keys_of(sentences: tf.Tensor) -> tf.Tensor:
    """Each sentence's first key with its mark, such as &S, or an empty string."""
    key = rf"{KEY_MARK}[\p{{Latin}}\p{{Cyrillic}}\p{{Greek}}]"
    return tf.where(contains(sentences, key), tf.strings.regex_replace(sentences, f"(?s)^.*?({key}).*", r"\1"), "")


def without_keys(sentences: tf.Tensor) -> tf.Tensor:
    return without_key_marks(tf.strings.regex_replace(sentences, f" ?{BRACKETED_KEY}", ""))


def with_keys(translations: tf.Tensor, keys: tf.Tensor) -> tf.Tensor:
    """Mark the same letter if a translation has it, and at a word's start if possible; else its first letter.
    Scripts that are not typed letter by letter get the source's key in brackets."""
    marks = tf.strings.regex_replace(keys, r"\pL$", "")
    letters = tf.strings.regex_replace(keys, f"^{KEY_MARK}", "")
    typed = r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{Arabic}\p{Hebrew}]"
    inline = contains(translations, typed) & ~contains(translations, rf"[{UNSPACED_CHARACTERS}\p{{Hangul}}]")

    found = find(tf.where(inline & (keys != ""), translations, ""), typed)
    same = lower(found.text) == tf.gather(lower(letters), found.owner)
    starts_word = (tf.gather_nd(found.pieces.text, found.places - 1) != "") | is_first(found.owner)
    count = tf.size(found.text)
    rank = tf.range(count) + count * tf.where(same, tf.where(starts_word, 0, 1), 2)
    chosen = rank == tf.gather(tf.math.unsorted_segment_min(rank, found.owner, found.count), found.owner)
    marked = found.replaced(tf.where(chosen, tf.gather(marks, found.owner), "") + found.text)

    bracketed = translations + "(" + marks + tf.strings.upper(letters, "utf-8") + ")"
    return tf.where(keys == "", translations, tf.where(inline, marked, bracketed))


def is_first(owner: tf.Tensor) -> tf.Tensor:
    return tf.searchsorted(owner, owner) == tf.range(tf.size(owner))
