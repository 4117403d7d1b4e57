"""Protected spans: what the model must not rewrite is taken out of the text, and a character marks its kind."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from tfnmt.text import patterns
from tfnmt.text.characters import (
    BREAK,
    CLOSING,
    CONTROL,
    INITIAL,
    KINDS,
    MARKS,
    NAME,
    NO_BREAK_SPACES,
    NUMBER,
    OPAQUE_END,
    OPAQUE_START,
    OPENING,
    SYMBOL,
    TERM,
    VALUE,
    VALUE_KINDS,
)
from tfnmt.text.markup import mark_markup
from tfnmt.text.pieces import Found, contains, find, is_among, keyed, matches, when_any

KIND = f"[{KINDS}]"
ORDINARY = ""  # the kind of a match that is no span after all

# The first pattern that a whole match fits gives its kind. Any other match is a VALUE.
KINDS_BY_PATTERN = (
    (ORDINARY, patterns.NOT_A_SPAN),
    (BREAK, rf"{patterns.BREAK}|{OPAQUE_START}(?:\}}[^{{}}]*[{{}}]|\{{[^{{}}]*\{{){OPAQUE_END}"),  # or ICU's syntax
    (OPENING, rf"{patterns.MARKED_OPENING}|{patterns.OPENING_TAG}"),
    (CLOSING, f"{patterns.MARKED_CLOSING}|{patterns.CLOSING_TAG}"),
    (NUMBER, patterns.NUMBER),
    (SYMBOL, patterns.SYMBOL),
    (TERM, f"{patterns.EXACT}|{patterns.IDENTIFIER}"),
)

_TOUCHING = f"&?[{VALUE_KINDS}](?:[-./:_@=x×']?[{VALUE_KINDS}])*"
_AMOUNT = f"[{NUMBER}{VALUE}][ {NO_BREAK_SPACES}]?{SYMBOL}|{SYMBOL} {NUMBER}"
_FULL_NAME = rf"(?:(?:{NAME}[ '-]|{INITIAL}(?:\. ?|')))+{NAME}"


class Masked(NamedTuple):
    text: tf.Tensor  # [rows], with the character of its kind for each span
    spans: tf.Tensor  # [spans], the text that each stands for, in order through all rows


def mask(rows: tf.Tensor, protect: bool = True) -> Masked:
    """The spans of valid UTF-8 `rows` that can be told without knowing the language."""
    return join_touching(find_spans(rows, protect))


def fill(texts: tf.Tensor, spans: tf.Tensor) -> tf.Tensor:
    """Undo masking: the nth span of `texts` becomes `spans[n]`."""
    return find(texts, KIND).replaced(spans)


def find_spans(rows: tf.Tensor, protect: bool = True) -> Masked:
    """A span that was marked ⟦so⟧ keeps its brackets until `without_brackets`."""
    if not protect:
        found = find(rows, f"{patterns.EXACT}|[{CONTROL}{MARKS}]+")
        return Masked(found.replaced(tf.fill(tf.shape(found.text), TERM)), found.text)
    found = find(mark_markup(rows), patterns.SPAN)
    kinds = tf.fill(tf.shape(found.text), VALUE)
    for kind, pattern in reversed(KINDS_BY_PATTERN):
        kinds = tf.where(matches(found.text, pattern), kind, kinds)
    kinds = when_any(kinds == OPENING, lambda: tf.where(is_never_closed(found), VALUE, kinds), kinds)
    spans = tf.strings.regex_replace(found.text, f"[{MARKS}]", "")
    return with_kinds(found, kinds, spans)


def is_never_closed(found: Found) -> tf.Tensor:
    """Which matches are tags such as <img>, <x/> or <username>, which wrap nothing."""
    names = keyed(found.owner, tf.strings.regex_replace(found.text, rf"(?s)^</?({patterns.TAG_NAME}).*", r"\1"))
    closed = is_among(names, tf.boolean_mask(names, matches(found.text, patterns.CLOSING_TAG)))
    opens = matches(found.text, patterns.OPENING_TAG) & ~matches(found.text, patterns.BLOCK_TAG)
    return opens & (~closed | contains(found.text, "/>$"))


def with_kinds(found: Found, kinds: tf.Tensor, spans: tf.Tensor) -> Masked:
    is_span = kinds != ORDINARY
    return Masked(found.replaced(tf.where(is_span, kinds, spans)), tf.gather_nd(spans, tf.where(is_span)))


def refine(masked: Masked, pattern: str, kinds_of: Callable[[Found], tf.Tensor]) -> Masked:
    """Make more spans of what `pattern` matches in masked text. A match may take in earlier spans."""
    found = find(masked.text, f"{pattern}|{KIND}")
    kinds = tf.where(matches(found.text, KIND), found.text, kinds_of(found))
    return with_kinds(found, kinds, fill(found.text, masked.spans))


def join_touching(masked: Masked) -> Masked:
    """Spans that belong together travel as one: <b>%s</b>, %dx%d, 50 % and Ada Lovelace."""
    joined = f"{_AMOUNT}|{_FULL_NAME}|{OPENING}{_TOUCHING}{CLOSING}|{_TOUCHING}"

    def kinds_of(found: Found) -> tf.Tensor:
        is_name = matches(found.text, f"[{NAME}{INITIAL}{TERM} .'&-]+")
        return tf.where(matches(found.text, _AMOUNT), NUMBER, tf.where(is_name, NAME, VALUE))

    masked = Masked(masked.text, without_brackets(masked.spans))
    return when_any(contains(masked.text, f"[&{KINDS}].?.?{KIND}"), lambda: refine(masked, joined, kinds_of), masked)


def without_brackets(spans: tf.Tensor) -> tf.Tensor:
    return tf.strings.regex_replace(spans, "^⟦([^⟦⟧]*)⟧$", r"\1")
