"""Signs that a translation repeats itself or leaves something out. Both take lists of tokens."""

import re
from collections import Counter
from itertools import pairwise

SHORT = 0.7  # of the shortest reference
LETTER = r"[^\W\d_]"
# A stem said twice, perhaps with a link between (Fehlerfehler, Zahlungszahlung), or a syllable three times.
STUTTER = re.compile(rf"({LETTER}{{4,30}}?)(?=s?-?\1)|({LETTER}{{2,3}})(?=\2\2)")


def repetitions(tokens: list[str]) -> Counter:
    """How often each word pair is said again, each word is doubled, and each stem is repeated inside a word."""
    words = [token.casefold() for token in tokens]
    pairs = Counter(pairwise(words))
    again = Counter({pair: count - (pair[0] != pair[1]) for pair, count in pairs.items()})
    return again + Counter(stutter[0] for word in words for stutter in STUTTER.finditer(word))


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
