"""The settings of file readers."""

from dataclasses import dataclass

from tfnmt.config.schema import Config, setting


@dataclass(frozen=True, kw_only=True)
class FormatConfig(Config):
    """Reading files"""

    source_lang: str | None = setting(None, "source language code, such as en")
    target_lang: str | None = setting(None, "target language code, such as zh-CN")
    columns: tuple[str, ...] = setting((), "source and target columns: 1-based numbers or header names")
    encoding: str = setting("utf-8", "encoding of text files")
