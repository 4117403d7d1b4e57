"""Signs that a translation repeats itself or leaves something out. Both take lists of tokens."""

import re
from collections import Counter
from itertools import pairwise

from tfnmt.base.writing_systems import UNSPACED, UNSPACED_CHARACTERS

SHORT = 0.7  # of the shortest reference
LETTER, CHARACTER = r"[^\W\d_]", f"[{UNSPACED_CHARACTERS}]"
# A stem said twice, perhaps with a link between (Fehlerfehler, Zahlungszahlung), or a syllable three times.
STUTTER = re.compile(rf"({LETTER}{{4,30}}?)(?=s?-?\1)|({LETTER}{{2,3}})(?=\2\2)")
# Nothing shows where a Chinese word ends, but most have two characters.
DOUBLED_CHINESE = re.compile(rf"({CHARACTER}{{1,6}}?)(?=的?\1)")
CHINESE_WORD_PAIR = re.compile(f"(?=({CHARACTER}{{4}}))")


def repetitions(tokens: list[str]) -> Counter:
    """How often each word pair is said again, each word is doubled, and each stem is repeated inside a word."""
    words, text = [token.casefold() for token in tokens], "".join(tokens)
    spelled = [pair for pair in pairwise(words) if all(word.isalpha() and not UNSPACED.match(word) for word in pair)]
    pairs = Counter(spelled + CHINESE_WORD_PAIR.findall(text))
    again = Counter({pair: count - 1 for pair, count in pairs.items()})
    doubled = Counter([first for first, second in set(spelled) if first == second] + DOUBLED_CHINESE.findall(text))
    return again + doubled + Counter(stutter[0] for word in words for stutter in STUTTER.finditer(word))


def repeats(hypothesis: list[str], references: list[list[str]]) -> int:
    """The repetitions beyond those that some reference has."""
    allowed: Counter = Counter()
    for reference in references:
        allowed |= repetitions(reference)
    return (repetitions(hypothesis) - allowed).total()


def omissions(hypothesis: list[str], references: list[list[str]]) -> int:
    """How many tokens are missing from a translation that is much shorter than every reference."""
    wanted = min(map(len, references))
    return wanted - len(hypothesis) if len(hypothesis) < min(SHORT * wanted, wanted - 2) else 0
