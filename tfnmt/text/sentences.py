"""Cutting masked rows into sentences, and the gaps between them."""

import tensorflow as tf

from tfnmt.text.patterns import CLOSING
from tfnmt.text.pieces import CUT, Pieces, contains, cut, replace_all, split

BOUNDARY, NO_BOUNDARY = "\x1e", "\x1f"  # masked text has no control characters of its own
ABBREVIATIONS = "Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Gov|Sen|Rep|Rev|No|Nr|Fig|Mme|Mlle|Hr|vs|cf|ca|bzw|approx"
NOT_AN_END = rf"(\b(?:{ABBREVIATIONS}|[A-Z]|\pL\.\pL)|(?:^|[^\d\pL.,:])\d\d?)\. "
CLOSERS = rf"[\"'’”»«“)\]」』）{CLOSING}]*"
CHINESE_CLOSERS = rf"[’”)」』）》{CLOSING}]*"
LAYOUT = r"^[ \t\r\n]+|[ \t\r\n]+$|[ \r]*[\t\n][ \t\r\n]*"


def mark_sentences(texts: tf.Tensor) -> tf.Tensor:
    return replace_all(
        texts,
        (NOT_AN_END, rf"\1.{NO_BOUNDARY}"),
        (rf"([.!?…।؟]{CLOSERS})[\s\pZ]+([^\p{{Ll}}\s\pZ.,;:!?)»])", rf"\1{BOUNDARY}\2"),
        (rf"([。！？]+{CHINESE_CLOSERS})[\s\pZ]*", rf"\1{BOUNDARY}"),
        (r"(\p{Han}[!?]+)(\p{Han})", rf"\1{BOUNDARY}\2"),
        (f"{BOUNDARY}$", ""),
        (NO_BOUNDARY, " "),
    )


def mark_clauses(texts: tf.Tensor, limit: int) -> tf.Tensor:
    """Cut what is longer than `limit` characters: at a comma if possible, else at a space."""
    long = tf.strings.length(texts, "UTF8_CHAR") > limit
    any_ = f"[^{BOUNDARY}]"
    clause = rf"{any_}{{{limit // 3},{limit}}}(?:[,;:] |[，；、])"
    chunk = rf"{any_}{{1,{limit}}}(?:{BOUNDARY}|$)|{clause}|{any_}{{1,{limit}}} |{any_}{{{limit}}}"
    marked = replace_all(
        tf.where(long, texts, ""),
        (chunk, rf"\0{BOUNDARY}"),
        (f" *{BOUNDARY}+ *", BOUNDARY),
        (f"{BOUNDARY}$", ""),
    )
    return tf.where(long, marked, texts)


def split_rows(rows: tf.Tensor, joiner: str, limit: int, by_sentence: bool = True) -> Pieces:
    """Pieces that join to each row again, but with `joiner` between sentences. Line breaks, tabs and
    the row's outer spaces are pieces of their own. Those with letters, to be translated, are matched."""
    lines = cut(rows, LAYOUT)
    marked = mark_clauses(mark_sentences(lines.text) if by_sentence else lines.text, limit)
    marked = tf.strings.regex_replace(marked, BOUNDARY, CUT + joiner.encode() + CUT)
    pieces = split(tf.where(lines.matched, lines.text, marked))
    return Pieces(pieces.text, tf.gather(lines.owner, pieces.owner), contains(pieces.text, r"\pL"))
