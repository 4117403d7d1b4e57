"""Between text as people write it and text as the model sees it. Spans are already masked here."""

import tensorflow as tf
import tensorflow_text

from tfnmt.text.patterns import CLOSING, LETTERS, OPENING, VALUES
from tfnmt.text.pieces import contains, cut, join, lower, replace_all

BREAKS = r"\s\v\x{85}\x{2028}\x{2029}"
WORD = r"[\pL\pM]+"


def repair(texts: tf.Tensor) -> tf.Tensor:
    """Replace invalid UTF-8, which every later step assumes is gone."""
    return tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8")


def fold(texts: tf.Tensor) -> tf.Tensor:
    """One spelling for characters that mean the same. Sources only: it would turn ，？！ into ASCII."""
    return replace_all(
        tensorflow_text.normalize_utf8(texts, "NFKC"),
        (r"[\x{ad}\x{200b}\x{2060}\x{feff}]", ""),
        ("[‘’]", "'"),
        ("[“”„]", '"'),
    )


def respace(texts: tf.Tensor) -> tf.Tensor:
    """Give each word one space before it. An opening tag goes before that space, so that tagged
    words keep the tokens that they have without tags."""
    return replace_all(" " + texts, (f"[{BREAKS}]+({OPENING}*)", r"\1 "), (" +$", ""), ("  +", " "))


def is_shouted(texts: tf.Tensor) -> tf.Tensor:
    return ~contains(texts, r"[\p{Ll}\p{Lo}]") & contains(texts, r"\p{Lu}\p{Lu}.*\s.*\p{Lu}|\p{Lu}\s.*\p{Lu}\p{Lu}")


def calm(texts: tf.Tensor, spellings: tf.lookup.StaticHashTable) -> tf.Tensor:
    """Give a sentence IN CAPITALS its usual case. `spellings` has the words that are not all lowercase."""
    shouted = is_shouted(texts)

    def recase() -> tf.Tensor:
        words = cut(lower(texts), WORD)
        usual = spellings.lookup(words.text)
        sentences = join(tf.where(usual == "", words.text, usual), words.owner, tf.size(texts))
        start = cut(sentences, r"^\PL*\pL")
        capitalised = tf.where(start.matched, tf.strings.upper(start.text, "utf-8"), start.text)
        return tf.where(shouted, join(capitalised, start.owner, tf.size(texts)), texts)

    return tf.cond(tf.reduce_any(shouted), recase, lambda: texts)


def finish(texts: tf.Tensor) -> tf.Tensor:
    """Undo `respace` on the model's output, and keep words and digits from running into a span."""
    value = f"[{VALUES}]"
    return replace_all(
        texts,
        (r"\x{fffd}", ""),  # from byte tokens that make no character
        (f"({OPENING}+) +", r" \1"),
        (f" +({CLOSING}+)", r"\1 "),
        (rf"([\d{LETTERS}{VALUES}])({value})", r"\1 \2"),
        (rf"({value})([\d{LETTERS}{VALUES}])", r"\1 \2"),
        (f"[{BREAKS}]+", " "),
        ("^ | $", ""),
    )
