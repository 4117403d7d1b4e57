"""Word alignments from attention, over the user's own words: what spaces separate, and each Chinese character."""

import re
import unicodedata
from difflib import SequenceMatcher

import numpy as np

from tfnmt.base.writing_systems import UNSPACED_CHARACTERS
from tfnmt.inference.results import Detail

UNSPACED = UNSPACED_CHARACTERS + "\u3000-\u303f\uff00-\uffef"  # with full-width punctuation
WORD = re.compile(rf"(?!\s)[{UNSPACED}]|[^\s{UNSPACED}]+")
END_TOKEN = "</s>"


def words_of(text: str) -> list[str]:
    return WORD.findall(text)


def spelling(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().replace("▁", "").split())


def overlap(tokens: list[str], words: list[str]) -> np.ndarray:
    """Whether each token [tokens] shares a character with each word [words]. Tokens are cleaned text,
    so the two are matched as nearly equal strings."""
    spelled = []
    for token in tokens:  # a character that the vocabulary lacks comes as bytes, which spell nothing
        spelled.append("" if token == END_TOKEN or re.fullmatch("<0x..>", token) else spelling(token))
    sides = spelled, [spelling(word) for word in words]
    owners = [np.repeat(np.arange(len(side)), [len(part) for part in side]) for side in sides]
    cleaned, raw = ("".join(side) for side in sides)
    matcher = SequenceMatcher(None, cleaned, raw, autojunk=False)
    blocks = [(0, 0, len(raw))] if cleaned == raw else matcher.get_matching_blocks()
    shared = np.zeros((len(tokens), len(words)))
    for left, right, size in blocks:
        shared[owners[0][left : left + size], owners[1][right : right + size]] = 1
    return shared


def links(attention: np.ndarray, source_overlap: np.ndarray, target_overlap: np.ndarray) -> list[tuple[int, int]]:
    """Each target word with the source word that its tokens attend to most, as 0-based (source, target)."""
    shares = source_overlap / np.maximum(source_overlap.sum(axis=1, keepdims=True), 1)
    by_word = target_overlap.T @ attention @ shares  # [target words, source words]
    return sorted((int(row.argmax()), target) for target, row in enumerate(by_word) if row.any())


def align(source: str, detail: Detail) -> list[tuple[int, int]]:
    best = detail.hypotheses[0]
    return links(
        detail.attention,
        overlap(detail.source_tokens, words_of(source)),
        overlap(best.tokens, words_of(best.translation)),
    )


def pharaoh(pairs: list[tuple[int, int]]) -> str:
    return " ".join(f"{source}-{target}" for source, target in pairs)
