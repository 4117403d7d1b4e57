"""Which of sacreBLEU's tokenisers suits a text. This imports no TensorFlow."""

from collections.abc import Sequence

from tfnmt.base.writing_systems import KANA, UNSPACED, is_common


def tokenizer_for(references: Sequence[str]) -> str:
    """zh for Chinese, char for Japanese, and 13a for languages with spaces."""
    if not is_common(UNSPACED, references):
        return "13a"
    return "char" if is_common(KANA, references) else "zh"
