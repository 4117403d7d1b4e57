"""Language codes, matched as people write them."""

import re
from functools import cache

import langcodes

from tfnmt.base.errors import UserError

# Spellings from gettext and Windows that BCP 47 writes as a script.
SCRIPT_SPELLINGS = {"@latin": "-latn", "@cyrillic": "-cyrl", "-chs": "-hans", "-cht": "-hant"}
WIDESPREAD = ("ko", "ja", "ru", "pl", "nl", "pt", "it", "es", "fr", "de", "zh", "en")  # in software


@cache
def parse(code: str) -> str | None:
    """The standard spelling of a code (zh_cn is zh-CN, deu is de), or None if it is no code."""
    tag = re.sub(r"\.utf-?8", "", code.strip().lower().replace("_", "-"))
    for spelling, script in SCRIPT_SPELLINGS.items():
        if tag.endswith(spelling):
            tag = re.sub(r"^[a-z]+", rf"\g<0>{script}", tag.removesuffix(spelling))
    try:
        language = langcodes.Language.get(tag.partition("@")[0])
    except ValueError:
        return None
    if not language.language or not language.is_valid():
        return None
    # Mandarin is "cmn" in Tatoeba and "zh" nearly everywhere else.
    return re.sub(r"^cmn\b", "zh", language.to_tag())


def normalise(code: str) -> str:
    tag = parse(code)
    if tag is None:
        raise UserError(f"{code!r} is not a language code. Write one such as en, de, zh or zh-CN.")
    return tag


def likely_code(word: str) -> str | None:
    """Like `parse`, for a word that may mean something else: txt, src and key are all rare languages."""
    tag = parse(word)
    if tag is None or len(tag.partition("-")[0]) != 2 or word.lower() == "in":  # an old code for Indonesian
        return None
    return tag if re.fullmatch(r"[a-z]{2}(-[A-Z][a-z]{3})?(-[A-Z]{2}|-\d{3})?", tag) else None


def is_widespread(code: str) -> bool:
    return code.partition("-")[0] in WIDESPREAD


@cache
def usual_script(code: str) -> str | None:
    """The script that a code states or implies. Bare zh is most often Simplified."""
    return langcodes.Language.get(normalise(code)).maximize().script


@cache
def same_language(a: str, b: str) -> bool:
    """Whether nothing that both codes state differs: zh matches zh-CN and zh-TW, which do not match."""
    first, second = (langcodes.Language.get(normalise(code)) for code in (a, b))
    if first.language != second.language:
        return False
    if first.territory and second.territory and first.territory != second.territory:
        return False
    is_bare = any(not (language.script or language.territory) for language in (first, second))
    return is_bare or usual_script(a) == usual_script(b)


def can_mix(codes: list[str]) -> bool:
    """Whether text under all these codes may train one side. Regions may differ, but not scripts."""
    return len({(normalise(code).partition("-")[0], usual_script(code)) for code in codes}) <= 1
