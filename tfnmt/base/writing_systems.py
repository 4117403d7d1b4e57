"""Telling writing systems apart. The ranges are the inside of a [...], for Python's `re` and for RE2 alike."""

import re
from collections.abc import Sequence

KANA_CHARACTERS = "\u3040-\u30ff"
HAN_CHARACTERS = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
UNSPACED_CHARACTERS = KANA_CHARACTERS + HAN_CHARACTERS  # written with no spaces between words

UNSPACED = re.compile(f"[{UNSPACED_CHARACTERS}]")
KANA = re.compile(f"[{KANA_CHARACTERS}]")


def is_common(script: re.Pattern, texts: Sequence[str]) -> bool:
    """Well under half is enough, since software text leaves many entries in English."""
    return sum(bool(script.search(text)) for text in texts) > 0.3 * len(texts)
