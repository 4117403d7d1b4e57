"""Gettext's plural rules."""

import gettext
import re
from dataclasses import dataclass

from babel.messages.plurals import PLURALS

TWO_FORMS = (2, "(n != 1)")
# Babel's rules come from CLDR. For these languages gettext has others, and its catalogues follow them.
GETTEXT_RULES = {
    **dict.fromkeys(["ca", "es", "he", "it", "pt"], TWO_FORMS),
    **dict.fromkeys(["fr", "pt-BR"], (2, "(n > 1)")),
    "ga": (3, "n==1 ? 0 : n==2 ? 1 : 2"),
    "lv": (3, "(n%10==1 && n%100!=11 ? 0 : n != 0 ? 1 : 2)"),
}


def usual_rule(language: str | None) -> str:
    """The Plural-Forms header that a new catalogue would get; "" for an unknown language."""
    base = (language or "").partition("-")[0]
    rule = GETTEXT_RULES.get(language or "") or GETTEXT_RULES.get(base) or PLURALS.get(base)
    return f"nplurals={rule[0]}; plural={rule[1]};" if rule else ""


@dataclass(frozen=True)
class Plurals:
    """A language's plural forms."""

    count: int
    singular: int | None  # the form for 1, unless it is the only form
    is_only_for_one: bool  # Russian uses the singular for 21 too

    @staticmethod
    def parse(rule: str) -> Plurals | None:
        """Read a Plural-Forms header; None if it is blank, a template's or broken."""
        if not (match := re.search(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)", rule)):
            return None
        try:
            form_for = gettext.c2py(match[2].strip())
            forms = [form_for(number) for number in range(200)]
        except ValueError, ZeroDivisionError:
            return None
        count = int(match[1])
        singular = forms[1] if count > 1 and forms[1] in range(count) else None
        return Plurals(count, singular, forms.count(forms[1]) == 1)

    def source_of(self, form: int, singular: str, plural: str) -> str:
        """Which of msgid and msgid_plural a form translates. "One file" has no %d, so it cannot also mean 21."""
        shows_the_number = all(singular.count(sign) == plural.count(sign) for sign in "%{")
        return singular if form == self.singular and (self.is_only_for_one or shows_the_number) else plural
