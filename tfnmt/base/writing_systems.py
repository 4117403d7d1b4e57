"""Telling writing systems apart."""

import re
from collections.abc import Sequence

UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")  # Chinese characters and kana
KANA = re.compile("[\u3040-\u30ff]")


def is_common(script: re.Pattern, texts: Sequence[str]) -> bool:
    """Well under half is enough, since software text leaves many entries in English."""
    return sum(bool(script.search(text)) for text in texts) > 0.3 * len(texts)
