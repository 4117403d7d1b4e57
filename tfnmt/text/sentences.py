"""Cutting masked rows into sentences, and the gaps between them."""

import tensorflow as tf

from tfnmt.text.characters import BREAK, CLOSING, INITIAL, JOINER, NAME, NUMBER, OPENING
from tfnmt.text.pieces import Pieces, contains, replace_all, split, when_any

BOUNDARY, NO_BOUNDARY = "\x1e", "\x1f"  # masked text has no control characters of its own
NEXT_SENTENCE = f"{BOUNDARY}{JOINER}{BOUNDARY}"

ABBREVIATIONS = "Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Gov|Sen|Rep|Rev|Mme|Mlle|Hr|vs|cf|bzw"
BEFORE_NUMBERS = (
    "jan|feb|mar|apr|jun|jul|aug|sept?|oct|okt|nov|dec|dez|max|min|approx|ca|n[or]|fig|vol|pp?|ch|sec|tel|art|abs"
)
BEFORE_ORDINALS = r"[aiz]u?m|vom|d(?:er|ie|as|en|em|es)|bis|ab|seit|und|(?:ihr|sein|jede)\w*"  # German's am 3. Mai
# A full stop after an initial or an ordinal ends the sentence only before a word that commonly starts one.
STARTERS = (
    "A|An|The|This|That|These|Those|There|It|He|She|We|You|They|I|If|When|In|On|To|For|But|And|Then|Please|One|Two|Some"
    "|Der|Die|Das|Eine?|Er|Sie|Es|Wir|Ich|Wenn|Bitte|Le|La|Les|Une?|Il|Elle|El|Los"
)
CLOSERS = rf"[\"'’”»«“)\]」』）{CLOSING}]*"
CHINESE_CLOSERS = rf"[’”)」』）》{CLOSING}]*"
LAYOUT = rf"^[ \t\r\n{BREAK}]+|[ \t\r\n{BREAK}]+$|[ \r]*[\t\n{BREAK}][ \t\r\n{BREAK}]*"


def mark_sentences(texts: tf.Tensor) -> tf.Tensor:
    def marked() -> tf.Tensor:
        return replace_all(
            texts,
            (rf"(\b[A-Z]|{INITIAL}|\b(?i:{BEFORE_ORDINALS}) {NUMBER})\. ", rf"\1.{NO_BOUNDARY}"),
            (rf"{NO_BOUNDARY}((?:{STARTERS})[ ,])", r" \1"),
            (rf"(\b(?:{ABBREVIATIONS}|\pL\.\pL))\. ", rf"\1.{NO_BOUNDARY}"),
            (rf"(\b(?i:{BEFORE_NUMBERS})|{NAME})\. ([\d{NUMBER}])", rf"\1.{NO_BOUNDARY}\2"),
            (rf"([.!?…।؟]{CLOSERS})[\s\pZ]+([^\p{{Ll}}\s\pZ.,;:!?)»{BOUNDARY}])", rf"\1{NEXT_SENTENCE}\2"),
            (rf"([。！？]+{CHINESE_CLOSERS})[\s\pZ]*", rf"\1{NEXT_SENTENCE}"),
            (r"(\p{Han}[!?]+)(\p{Han})", rf"\1{NEXT_SENTENCE}\2"),
            (f"{NEXT_SENTENCE}({BOUNDARY}|$)", r"\1"),
            (NO_BOUNDARY, " "),
        )

    return when_any(contains(texts, "[.!?…।؟。！？]."), marked, texts)


def mark_clauses(texts: tf.Tensor, limit: int) -> tf.Tensor:
    """Cut what is longer than `limit` characters: at a comma if possible, else at a space."""
    long = tf.strings.length(texts, "UTF8_CHAR") > limit
    any_ = f"[^{BOUNDARY}]"
    clause = rf"{any_}{{{limit // 3},{limit}}}(?:[,;:] |[，；、])"
    chunk = rf"{any_}{{1,{limit}}}(?:{BOUNDARY}|$)|{clause}|{any_}{{1,{limit}}} |{any_}{{{limit}}}"

    def marked() -> tf.Tensor:
        rules = (chunk, rf"\0{NO_BOUNDARY}"), (f"({BOUNDARY}){NO_BOUNDARY}|{NO_BOUNDARY}$", r"\1")
        cut = replace_all(tf.where(long, texts, ""), *rules, (f" *{NO_BOUNDARY} *", NEXT_SENTENCE))
        return tf.where(long, cut, texts)

    return when_any(long, marked, texts)


def mark_outer_tags(texts: tf.Tensor) -> tf.Tensor:
    """Tags round a whole sentence, or after its last mark, have only one place to go. The model need not see them."""
    edge, words = f"^|{BOUNDARY}", f"[^{OPENING}{CLOSING}{BOUNDARY}]+"
    rules = (
        (f"([.!?:…。！？：])({CLOSING}+)({BOUNDARY}|$)", rf"\1{BOUNDARY}\2\3"),
        (f"({edge})({OPENING}+)({words})({CLOSING}*)({BOUNDARY}|$)", rf"\1\2{BOUNDARY}\3{BOUNDARY}\4\5"),
        (f"({edge})( +)|( +)({BOUNDARY})", rf"\1\2{BOUNDARY}\3\4"),
    )
    return when_any(contains(texts, f"[{OPENING}{CLOSING}]"), lambda: replace_all(texts, *rules), texts)


def split_rows(rows: tf.Tensor, limit: int | None = None, by_sentence: bool = True, outer_tags: bool = True) -> Pieces:
    """Pieces that join to each row again, but with JOINER between sentences. Line breaks, tabs, block markup and
    outer spaces lie between sentences. The pieces with letters, which are to be translated, are matched."""
    marked = tf.strings.regex_replace(rows, LAYOUT, rf"{BOUNDARY}\0{BOUNDARY}")
    marked = mark_sentences(marked) if by_sentence else marked
    marked = mark_clauses(marked, limit) if limit else marked
    pieces = split(mark_outer_tags(marked) if outer_tags else marked, BOUNDARY.encode())
    return pieces._replace(matched=contains(pieces.text, r"\pL"))
