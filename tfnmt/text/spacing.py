"""Between spaces as people write them and as the model sees them. Spans have numbered stand-ins here."""

import tensorflow as tf

from tfnmt.text.characters import APART, CLOSINGS, LETTERS, MARKS, NUMBER_END, OPENINGS, VALUES
from tfnmt.text.pieces import replace_all

SPACES = r"\s\v\x{85}\x{2028}\x{2029}"


def respace(texts: tf.Tensor) -> tf.Tensor:
    """Give each word one space before it. An opening tag goes before that space, so that tagged
    words keep the tokens that they have without tags."""
    return replace_all(" " + texts, (f"[{SPACES}]+([{OPENINGS}]*)", r"\1 "), (" +$", ""), ("  +", " "))


def detokenise(texts: tf.Tensor) -> tf.Tensor:
    """Undo `respace` on the model's output."""
    return replace_all(
        texts,
        (rf"[\x{{fffd}}{MARKS}]", ""),  # from byte tokens that make no character
        (f"([{OPENINGS}]+) +", r" \1"),
        (f" +([{CLOSINGS}]+)", r"\1 "),
        (f"[{SPACES}]+", " "),
        ("^ | $", ""),
    )


def keep_apart(texts: tf.Tensor) -> tf.Tensor:
    """Mark where a span would run into a word, a digit or another span, or gain a sign."""
    value = f"[{VALUES}]"
    return replace_all(
        texts,
        (rf"({value})([.,]?[\d{VALUES}]|[{LETTERS}])", rf"\1{APART}\2"),
        (rf"([{LETTERS}]|[\d{VALUES}][.,]?|(?:^| )[-−])({value})", rf"\1{APART}\2"),
        (f"{APART}([.,]){APART}?", rf"\1{APART}"),
    )


def settle_spaces(texts: tf.Tensor) -> tf.Tensor:
    """Turn the marks of `keep_apart` into spaces, once the spans are back."""
    return replace_all(texts, (rf"{NUMBER_END}(?:{APART}(\p{{Ll}}))?", r"\1"), (APART, " "))
