"""One spelling for characters that mean the same."""

import unicodedata
from functools import cache

import tensorflow as tf
import tensorflow_text

from tfnmt.text.characters import character_class
from tfnmt.text.pieces import contains, find, replace_all, when_any


def repair(texts: tf.Tensor) -> tf.Tensor:
    """Replace invalid UTF-8, which every later step assumes is gone."""
    return tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8")


def normalise(texts: tf.Tensor) -> tf.Tensor:
    """NFKC, with plain quotes and no invisible breaks. Sources only: it would turn ，？！ into ASCII."""

    def beyond_ascii() -> tf.Tensor:
        return replace_all(nfkc(texts), (r"[\x{ad}\x{200b}\x{2060}\x{feff}]", ""), ("[‘’]", "'"), ("[“”„]", '"'))

    return when_any(contains(texts, r"[^\x00-\x7f]"), beyond_ascii, texts)


def nfkc(texts: tf.Tensor) -> tf.Tensor:
    """TF Serving is built without the data for NFKC. It has NFC, which is the same once each
    compatibility character is replaced."""
    forms = compatibility_forms()
    found = find(texts, f"[{character_class(''.join(forms))}]")
    codes = tf.raw_ops.UnicodeDecode(input=found.text, input_encoding="UTF-8").char_values
    replaced = found.replaced(tf.gather([*forms.values()], tf.searchsorted([*map(ord, forms)], codes)))
    # Sorting a run of combining marks takes quadratic time, so runs are cut as in Unicode's stream-safe format.
    return tensorflow_text.normalize_utf8(tf.strings.regex_replace(replaced, r"\pM{30}", "\\0\u034f"), "NFC")


@cache
def compatibility_forms() -> dict[str, str]:
    """The characters that NFKC changes and NFC would not, in order, each with what it becomes."""
    decomposed = (character for character in map(chr, range(0xA0, 0x20000)) if unicodedata.decomposition(character))
    forms = {character: unicodedata.normalize("NFKC", character) for character in decomposed}
    return {old: new for old, new in forms.items() if new != unicodedata.normalize("NFC", old)}
