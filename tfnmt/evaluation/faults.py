"""Signs that a translation repeats itself or leaves something out. Both take lists of tokens."""

from collections import Counter
from itertools import pairwise

SHORT = 0.7  # of the shortest reference


def bigrams(tokens: list[str]) -> Counter:
    return Counter(pairwise(tokens))


def repeats(hypothesis: list[str], references: list[list[str]]) -> int:
    """Word pairs said again, or words doubled, more often than any reference does."""
    allowed: Counter = Counter()
    for reference in references:
        allowed |= bigrams(reference)
    return sum(max(0, count - max(allowed[pair], pair[0] != pair[1])) for pair, count in bigrams(hypothesis).items())


def omissions(hypothesis: list[str], references: list[list[str]]) -> int:
    """How many tokens are missing from a translation that is much shorter than every reference."""
    wanted = min(map(len, references))
    return wanted - len(hypothesis) if len(hypothesis) < min(SHORT * wanted, wanted - 2) else 0
