"""How a memory sees a text. Entries and the texts that are looked up pass through the same functions."""

import tensorflow as tf
import tensorflow_text

from tfnmt.base.writing_systems import UNSPACED_CHARACTERS
from tfnmt.text.characters import KINDS, VALUE, VALUE_KINDS
from tfnmt.text.normalising import normalise
from tfnmt.text.pieces import contains, lower, replace_all

SPACES = r"\s\v\pZ"
MOST_WORDS = 256  # edit distance is quadratic, so longer texts have no close matches


def trimmed(texts: tf.Tensor) -> tf.Tensor:
    """Texts as they are compared: with composed accents, and no outer spaces."""
    # Sorting a long run of accents would take quadratic time.
    is_composable = contains(texts, r"[\pM\p{Hangul}]") & ~contains(texts, r"\pM{30}")
    composed = tf.where(is_composable, tensorflow_text.normalize_utf8(tf.where(is_composable, texts, ""), "NFC"), texts)
    return replace_all(composed, (f"^[{SPACES}]+", ""), (f"[{SPACES}]+$", ""))


def spaced_like(texts: tf.Tensor, translations: tf.Tensor) -> tf.Tensor:
    """`translations` [texts, n] with the outer spaces of `texts`. A blank stays blank."""
    before = tf.strings.regex_replace(texts, f"(?s)[^{SPACES}].*", "")
    after = tf.strings.regex_replace(texts, f"(?s)^.*[^{SPACES}]", "")
    return tf.where(translations == "", "", before[:, None] + translations + after[:, None])


def template_of(masked: tf.Tensor) -> tf.Tensor:
    """What texts share if they differ only in their spans, or in the spelling of spaces and quotes."""
    return replace_all(normalise(masked), ("  +", " "))


def hashed(texts: tf.Tensor, kind: str) -> tf.Tensor:
    """63 bits for each text, which differ from one `kind` of text to another."""
    return tf.strings.to_hash_bucket_fast(kind + " " + texts, 2**63 - 1)


def key_of(text: tf.Tensor, context: tf.Tensor | int, form: tf.Tensor | int) -> tf.Tensor:
    """One key for a hashed text, a hashed context (or 0, for any context) and a plural form."""
    return tf.bitwise.bitwise_xor(tf.bitwise.bitwise_xor(text, tf.cast(context, tf.int64)), tf.cast(form, tf.int64))


def words_of(templates: tf.Tensor) -> tf.RaggedTensor:
    """Hashed words, int32 [texts, None], without case or punctuation. A span or a Chinese character is a word."""
    spaced = replace_all(
        lower(templates),
        ("[&_]", ""),  # an accelerator key may stand inside a word
        (f"[{VALUE_KINDS}]", VALUE),
        (rf"[^\pL\pM\pN {KINDS}]+", " "),
        (f"[{UNSPACED_CHARACTERS}{KINDS}]", r" \0 "),
    )
    places, words, _ = tf.raw_ops.StringSplit(input=spaced, delimiter=" ", skip_empty=True)
    owner = tf.cast(places[:, 0], tf.int32)
    counts = tf.math.unsorted_segment_sum(tf.ones_like(owner), owner, tf.size(templates))
    hashes = tf.cast(tf.strings.to_hash_bucket_fast(words, 2**31 - 1), tf.int32)
    kept = counts <= MOST_WORDS
    return tf.RaggedTensor.from_row_lengths(
        tf.boolean_mask(hashes, tf.gather(kept, owner)), tf.where(kept, counts, 0), validate=False
    )


def terms_of(words: tf.RaggedTensor, buckets: int) -> tf.RaggedTensor:
    """What the index lists, [texts, None]: each word, and each pair of neighbours, as one of `buckets` numbers.
    Pairs are rare even where their words are common, as Chinese characters are."""
    word = tf.cast(words.values, tf.int64)
    is_first = tf.range(tf.size(word)) == tf.gather(words.row_splits, words.value_rowids())
    previous = tf.where(is_first, tf.ones_like(word), tf.concat([[0], word], axis=0)[:-1])
    terms = tf.stack([word, previous * 1_000_003 + word], axis=1) % buckets
    return tf.RaggedTensor.from_row_splits(
        tf.cast(tf.reshape(terms, [-1]), tf.int32), 2 * words.row_splits, validate=False
    )
