"""What the heading of a column says about it."""

import re

from translate.lang.data import languages

from tfnmt.base.languages import likely_code

ROLE_WORDS = {
    "source": {"source", "src", "original", "input", "msgid", "term", "text", "原文", "源文", "术语"},
    "target": {"target", "tgt", "trg", "output", "msgstr", "translation", "reference", "译文", "翻译"},
    "source language": {"sourcelang", "sourcelanguage", "srclang"},
    "target language": {"targetlang", "targetlanguage", "tgtlang", "trglang"},
}
LANGUAGE_NAMES = {
    **{name.partition(";")[0].lower(): code for code, (name, _, _) in languages.items() if code.isalpha()},
    **dict.fromkeys(["chinese", "中文", "汉语"], "zh"),
    **dict.fromkeys(["simplified chinese", "chinese (simplified)", "简体中文"], "zh-Hans"),
    **dict.fromkeys(["traditional chinese", "chinese (traditional)", "繁體中文", "繁体中文"], "zh-Hant"),
    **dict.fromkeys(["英文", "英语", "englisch", "anglais"], "en"),
    "deutsch": "de",
    "français": "fr",
    "español": "es",
}
FILLER = re.compile(r"[ _-]?(text|sentence|string|segment|term)s?[ _-]?")


def without_filler(heading: str) -> str:
    """source_text, SourceString and Source all say the same."""
    heading = " ".join(heading.lower().split())
    return FILLER.sub("", heading) or heading


def role_of(heading: str) -> str | None:
    word = re.sub(r"\(.*\)|[\W_]", "", without_filler(heading))
    return next((role for role, words in ROLE_WORDS.items() if word in words), None)


def language_of(heading: str) -> str | None:
    """The language in a heading such as zh_CN, text_en, German or Source (en)."""
    name = without_filler(heading)
    for part in (name, *map(str.strip, re.split(r"[()]", name))):
        if code := LANGUAGE_NAMES.get(part) or likely_code(part):
            return code
    return None
