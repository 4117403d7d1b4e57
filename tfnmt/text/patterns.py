"""What counts as a protected span, in RE2's syntax. Of two patterns that match at one place, the first wins.

RE2 reads on until every earlier pattern has failed, and does so again after each match. So that this stays
linear, a pattern that opens something gives up at the next opener, and a very long word is a span as a whole.
"""

from tfnmt.base.writing_systems import UNSPACED_CHARACTERS
from tfnmt.formats import printf
from tfnmt.text.characters import (
    CLOSING_START,
    CONTROL,
    LETTERS,
    MARKS,
    NO_BREAK_SPACES,
    OPAQUE_END,
    OPAQUE_START,
    OPENING_START,
    WRAPPER_END,
)


def any_of(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


EXACT = r"⟦[^⟦⟧]*[^⟦⟧\s][^⟦⟧]*⟧"

_IN_LONG_WORD = rf"""[^\s<>"`{{}}()\[\]{CONTROL}\x{{e00}}-\x{{eff}}\x{{2000}}-\x{{d7ff}}{MARKS}\x{{ff00}}-\x{{ff20}}]"""
LONG_WORD = f"{_IN_LONG_WORD}{{200,}}"

# What an earlier step has marked: see markup.py.
MARKED_OPENING = f"{OPENING_START}[^{WRAPPER_END}]*{WRAPPER_END}"
MARKED_CLOSING = f"{CLOSING_START}[^{WRAPPER_END}]*{WRAPPER_END}"
MARKED_OPAQUE = f"{OPAQUE_START}[^{OPAQUE_START}{OPAQUE_END}]*{OPAQUE_END}"
MARKED = any_of(MARKED_OPENING, MARKED_CLOSING, MARKED_OPAQUE)

# Tags

_ATTRIBUTES = r"""(?:\s(?:"[^"<]*"|'[^'<]*'|[^<>"'])*)?"""
TAG_NAME = r"(?:[A-Za-z_][\w:.-]*|\d+)"
OPENING_TAG = rf"<{TAG_NAME}{_ATTRIBUTES}>"
CLOSING_TAG = rf"</{TAG_NAME}\s*>"
TAG = any_of(OPENING_TAG, CLOSING_TAG, f"<{TAG_NAME}/>", "<!--[^<]*?-->")
_BLOCKS = "p|div|br|hr|[ou]l|li|d[ldt]|h[1-6]|table|t[dhr]|thead|tbody|tfoot|caption|blockquote|section|article|header"
_BLOCKS += "|footer|aside|nav|figure|figcaption|html|head|body|para|listitem|qt|nl"
BLOCK_TAG = rf"</?(?i:{_BLOCKS}){_ATTRIBUTES}/?>"
_CODE_TAGS = "(?:code|kbd|samp|tt|pre|script|style)"
CODE_ELEMENT = rf"<{_CODE_TAGS}{_ATTRIBUTES}>[^<]*</{_CODE_TAGS}>"
ENTITY = r"&(?:[a-zA-Z][a-zA-Z\d]+|#\d+|#[xX][\da-fA-F]+);"

# Placeholders

_BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
NAMED_PLACEHOLDER = any_of(f"%(?:{printf.NUMBERED}|{printf.NAMED}){printf.CONVERSION}", r"\{\{? ?[#/]?\w+ ?\}\}?")
PLACEHOLDER = any_of(
    r"%[A-Z_][A-Z_\d]+%|%[a-z_]{3,}\b(?:%\B)?",
    printf.DIRECTIVE,
    rf"[$%#]?{_BRACES}",
    r"\$t?\([^()]*\)|\$[A-Za-z_]\w*(?:\$\B)?",
    r"\B:[a-z]\w*",
)
# These take their arguments in turn, or have no name, so swapping two would swap what they stand for.
SEQUENTIAL = rf"{printf.SEQUENTIAL}|\{{(?:[!:][^{{}}]*)?\}}|^{TAG}$"

# Addresses. Chinese right after one is the sentence going on, unless it follows / or =.

_URL_END = rf"[/=_][{UNSPACED_CHARACTERS}\p{{Hangul}}\p{{Thai}}]+|[\w/=#%&~+*@$\-{LETTERS}]|\([^\s()<>]*\)"
_URL_REST = rf"(?:{_URL_END}|[.,;:!?'|\[\]])*(?:{_URL_END})"
URL = rf"\b(?:[a-zA-Z][a-zA-Z\d+]*://|www\.|mailto:){_URL_REST}"
EMAIL = rf"[\w{LETTERS}][\w.+'\-{LETTERS}]*@[\w\-{LETTERS}]+(?:\.[\w\-{LETTERS}]+)+"
DOMAIN = any_of(
    rf"\b(?:[a-z\d-]+\.)+[a-z]{{2,}}/{_URL_REST}",
    r"\b(?:[a-z\d-]+\.)+(?:com|org|net|edu|gov|io|cn|co|de|fr|uk|eu)(?:\.[a-z]{2})?\b",
)
PATH = any_of(
    r"(?:\b[A-Za-z]:|\B\\)\\(?:[\w.$\\-]*[\w\\])?",
    r"\B(?:~|\.\.?|/[\w.-]+)/(?:[\w./*-]*[\w/*])?|\B/(?:etc|usr|var|tmp|home|dev|opt|bin)\b",
    r"\b(?:[\w.-]+/)+[\w*-]*(?:\.[a-z]\w*)+",
)

# Code

QUOTED_CODE = r"(?::[\w.+-]+(?::[\w.+-]+)*:)?(?:```(?s:.+?)```|``.+?```*|`[^`]+`)_{0,2}"
DOCTEST = r"(?m:^)>>> [^\n]*(?:\n[^\n]+)*"  # a Python session, which a blank line ends
_CODE_REST = r"(?:[-./][A-Z]*\d\w*|-[A-Z]+\b)*"
IDENTIFIER = any_of(
    r"\b[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}\b",
    r"\b[A-Za-z_]\w+(?:\.[A-Za-z_]\w*[\w]|\.[a-z]\b)+(?:\(\))?|\b\w+\(\)",  # settings.py, print()
    r"\b\w*[A-Za-z\d]_\w*|\b_+[A-Za-z\d]\w*",
    rf"\b(?:[A-Z][A-Za-z]*-?\d\w*|[a-z]+\d\w*|\d+-?[A-Z][A-Z\d]*\b|\d+[a-zA-Z]+\d\w*|0x\w+){_CODE_REST}",
    r"\B--[a-zA-Z][\w-]*(?:=[\w./-]*\w)?|\B-[a-zA-Z]{1,2}\b",
    r"\B[#@][A-Za-z]\w*|\B\*?\.[a-z]\w+",
)

_TELEPHONE = r"\B\+\d+(?:[ -]\(?\d+\)?)+[ -]\d{2,}|\(\d{3}\) ?\d{3}-\d{4}"
_DIGITS = any_of(
    r"\d{1,3}(?: \d{3})+\b(?:[.,]\d+)?",
    rf"\p{{Nd}}+(?:[-.,:/'’{NO_BREAK_SPACES}]\p{{Nd}}+)*|\B\.\d+",
)
NUMBER = rf"{_TELEPHONE}|(?:\B[-+−±#])?(?:(?:\b[A-Z]{{1,3}})?\p{{Sc}}-?)?{_DIGITS}|\B#\B"  # a lone # is ICU's count
SYMBOL = r"[%‰°\p{Sc}]"
KEYCAP = r"[\d#*]\x{fe0f}?\x{20e3}"

BREAK = any_of(
    BLOCK_TAG,
    r"(?m:^)[ \t]*(?:(?:#{1,6}|[-*+>•]|\d{1,3}[.)]|\[[ x]\])[ \t]+)+",  # a heading, an item or a quotation
    r"\\[nrt]|\|",
)
STRAY = rf"""[{{}}{CONTROL}{MARKS}\x{{2066}}-\x{{2069}}\x{{200e}}\x{{200f}}\x{{202a}}-\x{{202e}}]|&&|\\["\\]"""

# Ordinary text that must be matched, lest a part of it be taken for a span: dots, dashes and accelerator keys.
NOT_A_SPAN = any_of(r"\.\.\.+|--+", r"\b(?:[A-Z][a-z]*_[a-z]+|_[A-Za-z][a-z]*)\b", r"&amp;[A-Z]")

# A glossary's term may be one of these, but is never looked for inside one.
WHOLE = any_of(DOCTEST, QUOTED_CODE, CODE_ELEMENT, TAG, ENTITY, URL, EMAIL, DOMAIN, PATH, PLACEHOLDER, KEYCAP)
SPAN = any_of(EXACT, MARKED, r"&amp;[A-Z]", WHOLE, BREAK, IDENTIFIER, NUMBER, SYMBOL, STRAY, NOT_A_SPAN)
