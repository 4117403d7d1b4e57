"""Characters with a special meaning between reading a text and writing its translation.

Control characters serve, since any in a user's text become spans before these are put in.
"""

from tfnmt.base import ids

# Masked text has one of these for each span, by its kind.
NUMBER = "\x08"
NAME = "\x17"  # a word that may be part of a longer name
INITIAL = "\x16"  # one capital letter
TERM = "\x18"  # an acronym, an identifier or a glossary's term
SYMBOL = "\x19"  # such as % or €, which belongs to a number beside it
VALUE = "\x1b"  # any other span that stands where a word could
OPENING, CLOSING = "\x0e", "\x0f"  # markup that wraps words
BREAK = "\x1c"  # markup that no sentence goes on through
VALUE_KINDS = NUMBER + NAME + INITIAL + TERM + SYMBOL + VALUE
KINDS = VALUE_KINDS + OPENING + CLOSING + BREAK


def of_token(token: int) -> str:
    """The character that is tokenised as this id, which is below the first ordinary one."""
    return chr(token - ids.RESERVED if token >= ids.RESERVED else 0x0E + token - ids.FIRST_SPAN)


# The model's text has numbered stand-ins instead, so that it can say which span goes where.
OWN_TOKENS = "".join(map(of_token, range(ids.FIRST_SPAN, ids.RESERVED)))  # the others are byte tokens
VALUES = OWN_TOKENS[2:]
OPENINGS, CLOSINGS = ("".join(map(of_token, tags)) for tags in (ids.OPENING_TAGS, ids.CLOSING_TAGS))
# The last pair stands for no span. It wraps words that are to be written in capitals.
TAG_PAIRS = len(OPENINGS) - 1
CAPITALS_ON, CAPITALS_OFF = OPENINGS[-1], CLOSINGS[-1]
STAND_INS = VALUES + OPENINGS[:-1] + CLOSINGS[:-1]

# In a source, a hint may follow a stand-in, with as much of the span as grammar needs.
IS_ONE, IS_NUMBER, IS_YEAR, IS_NAME, IS_ITALIC = HINTS = "\x07\x08\x16\x17\x1d"

# Marks within raw text must not be control characters. Unicode sets these aside for a program's own use.
OPENING_START, CLOSING_START, WRAPPER_END = "\ufdd0\ufdd1\ufdd2"
OPAQUE_START, OPAQUE_END = "\ufdd3\ufdd4"
JOINER = "\ufdd5"  # between two sentences
APART = "\ufdd6"  # a space that keeps a word from running into a span
NUMBER_END = "\ufdd7"  # a suffix may follow, as in 1990er
MARKS = "\ufdd0-\ufdd7"

# The rest are the inside of a [...] in RE2's syntax.
LETTERS = r"\p{Latin}\p{Greek}\p{Cyrillic}\p{Armenian}\p{Georgian}\p{Arabic}\p{Hebrew}\p{Devanagari}\pM"
WORD_CHARACTERS = LETTERS + r"\x{200c}\x{200d}"  # of scripts that put spaces between words
CONTROL = r"\x00-\x08\x0e-\x1f"
NO_BREAK_SPACES = "\xa0\u202f\u2009"


def character_class(characters: str) -> str:
    """The inside of a [...] that holds these characters."""
    return "".join(rf"\x{{{ord(character):x}}}" for character in sorted(set(characters)))
