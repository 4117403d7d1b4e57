"""sacreBLEU's tokenisers, as graph ops."""

import tensorflow as tf

from tfnmt.text.pieces import lower, replace_all

# What Python's str.split takes for white space.
SPACE = r"[\t-\r\x1c-\x20\x85\xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}]"

# sacreBLEU writes two astral ranges with four-digit escapes. So its "Chinese" takes in U+2001 to U+2A6D,
# curly quotes and dashes among them, and no astral character. Published scores depend on that.
CHINESE = (
    r"[\x{2001}-\x{2a6d}\x{2e80}-\x{2fdf}\x{2ff0}-\x{303f}\x{3100}-\x{312f}\x{31a0}-\x{31ef}"
    r"\x{3200}-\x{4db5}\x{4e00}-\x{9fbb}\x{f900}-\x{fa2d}\x{fa30}-\x{fa6a}\x{fa70}-\x{fad9}"
    r"\x{fe10}-\x{fe1f}\x{fe30}-\x{fe4f}\x{ff00}-\x{ffef}]"
)
APART = r" \0 "
PUNCTUATION = [
    (r"[ -&(-+/:-@\[-`{-~]", APART),
    (r"([^0-9])([.,])", r"\1 \2 "),
    (r"([.,])([^0-9])", r" \1 \2"),
    (r"([0-9])-", r"\1 - "),
]
SGML = [("<skipped>", ""), ("-\n", ""), ("&quot;", '"'), ("&amp;", "&"), ("&lt;", "<"), ("&gt;", ">")]
RULES = {
    "13a": [*SGML, ("(?s)^.*$", APART), *PUNCTUATION],
    "zh": [(f"^{SPACE}+", ""), (CHINESE, APART), *PUNCTUATION],
    "char": [("(?s).", APART)],
    "none": [],
}


def tokenize(texts: tf.Tensor, method: str, lowercase: bool = False) -> tf.RaggedTensor:
    """Strings [batch] to tokens [batch, None]."""
    texts = replace_all(lower(texts) if lowercase else texts, (f"{SPACE}+$", ""), *RULES[method], (SPACE, " "))
    return tf.strings.split(texts)
