"""What counts as a protected span, in RE2's syntax, and the characters that stand in for spans."""

from collections.abc import Iterable

from tfnmt.base.ids import FIRST_SPAN, RESERVED

# Control characters stand in for spans, one for each reserved id. Any in a user's text become spans.
STAND_INS = "".join(chr(0x0E + number) for number in range(RESERVED - FIRST_SPAN))
OPENING, CLOSING, VALUES = STAND_INS[0], STAND_INS[1], STAND_INS[2:]
CONTROL = r"[\x00-\x08\x0e-\x1f]"

# Letters of scripts that put spaces between words.
LETTERS = r"\p{Latin}\p{Greek}\p{Cyrillic}\p{Armenian}\p{Georgian}\p{Arabic}\p{Hebrew}\p{Devanagari}\pM"
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"

EXACT = r"⟦[^⟦⟧]*[^⟦⟧\s][^⟦⟧]*⟧"

_ATTRIBUTES = r"""(?:\s(?:"[^"]*"|'[^']*'|[^<>"'])*)?"""
_TAG_NAME = r"(?:[A-Za-z_][\w:.-]*|\d+)"
OPENING_TAG = rf"<{_TAG_NAME}{_ATTRIBUTES}>"
CLOSING_TAG = rf"</{_TAG_NAME}\s*>"
TAG = rf"{OPENING_TAG}|{CLOSING_TAG}|<{_TAG_NAME}/>|<!--[^<]*?-->"

_CONVERSION = r"[-+#0]*(?:\d+|\*(?:\d+\$)?)?(?:\.(?:\d+|\*(?:\d+\$)?))?(?:hh|ll|[hlLqjzt])?[A-Za-z@]"
_BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
PLACEHOLDER = (
    rf"%#@\w+@|%L\d\d?|%(?:\d+\$|\([^()]+\)|<\w+>)?{_CONVERSION}|%%|%\d\d?\b"
    rf"|[$%#]?{_BRACES}|\$\(\w+\)|\$[A-Z_][A-Z\d_]+\b"
)
# These take their arguments in turn, so swapping two would swap the values.
SEQUENTIAL = rf"%{_CONVERSION}|\{{(?:[!:][^{{}}]*)?\}}"

# Chinese right after an address is the sentence going on, unless it follows / or =.
_URL_END = rf"[/=][{UNSPACED}]+|[\w/=#%&~+*@$\-{LETTERS}]|\([^\s()<>]*\)"
_URL_REST = rf"(?:{_URL_END}|[.,;:!?'|\[\]])*(?:{_URL_END})"
URL = rf"\b(?:[a-zA-Z][a-zA-Z\d+]*://|www\.|mailto:){_URL_REST}"
DOMAIN = rf"\b(?:[a-z\d-]+\.)+(?:com|org|net|edu|gov|io|cn)\b(?:/{_URL_REST})?"
EMAIL = rf"[\w{LETTERS}][\w.+\-{LETTERS}]*@[\w\-{LETTERS}]+(?:\.[\w\-{LETTERS}]+)+"
QUOTED_CODE = r"(?::[\w.+-]+(?::[\w.+-]+)*:)?(?:```(?s:.+?)```|``.+?``|`[^`]+`)_{0,2}"
DOCTEST = r"(?m:^)>>> [^\n]*(?:\n[^\n]+)*"  # a Python session, which a blank line ends
ENTITY = r"&(?:[a-zA-Z][a-zA-Z\d]+|#\d+|#[xX][\da-fA-F]+);"
_CODE_REST = r"(?:[-./][A-Z]*\d\w*|-[A-Z]+\b)*"
CODE = rf"\b(?:[A-Z][A-Za-z]*[-_]?\d\w*|[a-z]+_?\d\w*|\d+-?[A-Z][A-Z\d]*\b){_CODE_REST}"
NUMBER = r"\d(?:[-.,:/'\x{a0}\x{202f}]?\d){3,}"

# A glossary term may be a code or a number, but is never looked for inside markup.
MARKUP = "|".join([DOCTEST, QUOTED_CODE, TAG, ENTITY, URL, EMAIL, DOMAIN, PLACEHOLDER])
# Spans that touch, as in <b>%s</b>, travel as one.
SPAN = rf"{EXACT}|(?:{MARKUP}|{CODE}|{NUMBER}|{CONTROL})+"


def character_class(characters: Iterable[str]) -> str:
    """The inside of a [...] that holds these characters."""
    return "".join(rf"\x{{{ord(character):x}}}" for character in sorted(characters))
