"""What the heading of a column says about it."""

import re
from functools import cache

from babel import Locale

from tfnmt.base.languages import WIDESPREAD, likely_code

ROLE_WORDS = {
    "source": {"source", "src", "original", "input", "msgid", "term", "text", "原文", "源文", "术语"},
    "target": {"target", "tgt", "trg", "output", "msgstr", "translation", "reference", "译文", "翻译"},
    "source language": {"sourcelang", "sourcelanguage", "srclang"},
    "target language": {"targetlang", "targetlanguage", "tgtlang", "trglang"},
}
FILLER = re.compile(r"[ _-]?(text|sentence|string|segment|term)s?[ _-]?")


@cache
def language_names() -> dict[str, str]:
    """The code of each language, by its name in each of the commonest languages."""
    names = {"chinese (simplified)": "zh-Hans", "chinese (traditional)": "zh-Hant", "汉语": "zh"}
    for locale in ("zh_Hant", *WIDESPREAD):
        for code, name in Locale.parse(locale).languages.items():
            if standard := likely_code(code):
                names[name.lower()] = standard
    return names


def without_filler(heading: str) -> str:
    """source_text, SourceString and Source all say the same."""
    heading = " ".join(heading.lower().split())
    return FILLER.sub("", heading) or heading


def role_of(heading: str) -> str | None:
    word = re.sub(r"\(.*\)|[\W_]", "", without_filler(heading))
    return next((role for role, words in ROLE_WORDS.items() if word in words), None)


def language_of(heading: str) -> str | None:
    """The language in a heading such as zh_CN, text_en, German, Deutsch, Source (en) or Target: German."""
    name = without_filler(heading)
    parts = [name, *map(str.strip, reversed(re.split(r"[()\[\]]", name)))]
    if (role := re.match(r"[a-z]+[ _:-]+", name)) and role_of(role[0]):
        parts.append(name[role.end() :])
    # In "English (UK)" the brackets hold a country, not Ukrainian.
    named = [code for part in parts if (code := language_names().get(part))]
    coded = [code for part in parts if (code := likely_code(part))]
    if named:
        return next((code for code in coded if code.startswith(f"{named[0]}-")), named[0])
    return coded[0] if coded else None
