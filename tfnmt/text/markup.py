"""Markup that wraps words, whose two ends can only be known together. It is marked here for the span patterns."""

import tensorflow as tf

from tfnmt.text.characters import CLOSING_START, LETTERS, MARKS, OPAQUE_END, OPAQUE_START, OPENING_START, WRAPPER_END
from tfnmt.text.patterns import LONG_WORD, NAMED_PLACEHOLDER
from tfnmt.text.pieces import contains, cut, join, replace_all, total_before, when_any

PROSE_ROLES = "ref|doc|term|numref|any|download|pep|rfc"
_OUTSIDE = rf"^|[^\w*\\%/`{OPENING_START}{CLOSING_START}]"
_LABEL, _ANCHOR = r"[^`<>]*[^`<>\s]", r"\s*<[^`<>]+>`"
_PROSE_START = r"(?:\([A-Za-z]|[^`<>]*(?: [^`<>\s]|[^\x00-\x7f]))"

# Each has four groups: what comes before, the opening, the words, and the closing.
WRAPPERS = (
    # reST. Under a role for code, a label of one ASCII word is code too, unless it is in brackets.
    rf"()(:(?:{PROSE_ROLES}):`)({_LABEL})({_ANCHOR})",
    rf"(^|[^\w:{OPENING_START}])(:[\w:.+-]+:`)({_PROSE_START}(?:{_LABEL})?)({_ANCHOR})",
    r"()(:(?:guilabel|menuselection|dfn):`)([^`<>]+)(`)",
    rf"({_OUTSIDE})(`)([^`<>\s{MARKS}](?:{_LABEL})?)({_ANCHOR}__?)",
    # Markdown, and Apple's ^[words](inflect: true)
    r"(^|[^\w\]!^])([!^]?\[)([^\[\]\n]+)(\]\((?:[^()\n]|\([^()\n]*\))*\)|\]\[[^\[\]\n]*\])",
    rf"({_OUTSIDE})(\*\*\*?)([^\s*](?:(?:[^*\n]|\*[^*\n])*?[^\s*])?)(\*\*\*?)",
    rf"({_OUTSIDE})(\*)([^\s*.](?:[^*\n]*[^\s*{CLOSING_START}])?)(\*)",
    rf"({_OUTSIDE})(~~)([^\s~](?:[^~\n]*[^\s~])?)(~~)",
    rf"({_OUTSIDE})(_)([^\s_](?:[^_\n]*[^\s_])?)(_\b)",
    rf"({_OUTSIDE})(__)([^\s_]+ [^_\n]*[^\s_])(__\b)",
    # Placeholders that hug words, as in %(start)sthe guide%(end)s
    rf"(^|[\s(])({NAMED_PLACEHOLDER})([{LETTERS}][^%{{}}\n]*[{LETTERS}.!?])({NAMED_PLACEHOLDER})",
)
WRAPPED = rf"\1{OPENING_START}\2{WRAPPER_END}\3{CLOSING_START}\4{WRAPPER_END}"
ICU_HEAD = r"\{\s*[\w.]+\s*,\s*(?:plural|select|selectordinal)\s*,"


def mark_markup(rows: tf.Tensor) -> tf.Tensor:
    is_icu = contains(rows, ICU_HEAD)
    rows = when_any(is_icu, lambda: tf.where(is_icu, mark_icu(rows), rows), rows)
    rules = [(wrapper, WRAPPED) for wrapper in WRAPPERS]
    rows = when_any(contains(rows, r"[`\]*~_%{]"), lambda: replace_all(rows, *rules), rows)
    return tf.strings.regex_replace(rows, LONG_WORD, rf"{OPAQUE_START}\0{OPAQUE_END}")


def mark_icu(rows: tf.Tensor) -> tf.Tensor:
    """In an ICU message, what lies inside an odd number of braces is syntax, and the rest is text."""
    pieces = cut(rows, r"'[{}][^'\n]*'|[{}]")
    step = tf.cast(pieces.text == "{", tf.int32) - tf.cast(pieces.text == "}", tf.int32)
    in_syntax = total_before(step, pieces.owner) % 2 == 1
    is_brace, is_quoted = step != 0, pieces.matched & (step == 0) & ~in_syntax
    starts = tf.where(is_brace & ~in_syntax | is_quoted, OPAQUE_START, "")
    ends = tf.where(is_brace & in_syntax | is_quoted, OPAQUE_END, "")
    return join(starts + pieces.text + ends, pieces.owner, tf.size(rows))
