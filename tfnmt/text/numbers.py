"""Numbers keep their value, written in the target language's way wherever their reading is beyond doubt."""

import re
from dataclasses import dataclass

import babel
import tensorflow as tf
from babel.numbers import get_decimal_symbol, get_group_symbol

from tfnmt.text.characters import NO_BREAK_SPACES, NUMBER, SYMBOL, VALUE
from tfnmt.text.pieces import Found, contains, find, matches, replace_all, when_any
from tfnmt.text.spans import KIND, Masked, refine

# Before one of these, 2.5 is an amount. Elsewhere it may be a version or a section.
UNITS = (
    r"[kcmµn]?m|[kmµ]?g|[cm]?[lL]|[kKMGT]i?[Bb]|[kMG]?(?:Hz|W|Wh|bps)|m?s|min|h|V|A|t|lbs?|oz|ft|mph|p[xt]|dpi|x"
    r"|(?i:(?:milli|centi|kilo|mega|giga)?(?:seconds?|met(?:er|re)s?|grams?|lit(?:er|re)s?|bytes?))"
    r"|(?:minute|hour|day|week|month|year|mile|pound|degree|dollar|euro|star|point|time)s?|inch(?:es)?|feet|percent"
    r"|[mb]illion\w*|Million\w*|Milliarden?|milliards?|Sekunden|Minuten|Stunden|Prozent"
)

# Words for powers of ten. Chinese, Japanese and Korean count in myriads, so their words match no others.
SCALES = {
    "en": {"thousand": 3, "million": 6, "billion": 9, "trillion": 12},
    "de": {"Millionen": 6, "Million": 6, "Milliarden": 9, "Milliarde": 9},
    "fr": {"millions": 6, "million": 6, "milliards": 9, "milliard": 9},
    "es": {"millones": 6, "millón": 6},
    "zh": {"万": 4, "亿": 8, "万亿": 12, "千": 3, "百万": 6, "千万": 7, "萬": 4, "億": 8, "千萬": 7, "百萬": 6},
    "ja": {"万": 4, "億": 8, "兆": 12, "千": 3, "千万": 7},
    "ko": {"만": 4, "억": 8, "조": 12},
}
MYRIAD_LANGUAGES = ("zh", "ja", "ko")
# What is written for an amount from each power of ten up. Other languages get all its digits.
WRITTEN_SCALES = {
    "en": {6: " million", 9: " billion", 12: " trillion"},
    "zh": {4: "万", 8: "亿"},
    "zh-Hant": {4: "萬", 8: "億"},
    "ja": {4: "万", 8: "億"},
    "ko": {4: "만", 8: "억"},
}


@dataclass(frozen=True)
class Notation:
    """How a language writes numbers. The separators are from Unicode's CLDR."""

    language: str = "en"
    script: str = ""
    group: str = ","
    decimal: str = "."

    @classmethod
    def of(cls, code: str | None) -> Notation | None:
        try:
            locale = babel.Locale.parse(code or "", sep="-")
        except ValueError, babel.UnknownLocaleError:
            return None
        return cls(locale.language, locale.script or "", get_group_symbol(locale), get_decimal_symbol(locale))

    @property
    def group_pattern(self) -> str:
        return f"[{NO_BREAK_SPACES}]" if self.group.isspace() else re.escape(self.group)


class NumberWriter:
    def __init__(self, source: Notation, target: Notation) -> None:
        self.source, self.target = source, target
        self.counts_differently = (source.language in MYRIAD_LANGUAGES) != (target.language in MYRIAD_LANGUAGES)

    def localised(self, masked: Masked) -> tuple[Masked, tf.Tensor]:
        """The source's numbers in the target's notation, and whether each row [rows] has one that was rescaled."""
        rescaled = tf.zeros_like(masked.text, tf.bool)
        if self.counts_differently:
            rescaled = contains(masked.text, scaled_number(self.source))
            masked = when_any(rescaled, lambda: self.rescaled(with_scale_words(masked, self.source)), masked)
        if self.source.decimal != self.target.decimal:
            has_separator = contains(masked.spans, r"\d[.,]\d")
            masked = masked._replace(spans=when_any(has_separator, lambda: self.separated(masked), masked.spans))
        return masked, rescaled

    def in_targets(self, masked: Masked) -> Masked:
        """A target's numbers, cut as `localised` would have written them."""
        return with_scale_words(masked, self.target) if self.counts_differently else masked

    def separated(self, masked: Masked) -> tf.Tensor:
        spans, source = masked.spans, self.source
        decimal, group = re.escape(source.decimal), source.group_pattern
        with_unit = find(masked.text, rf"{NUMBER}[- {NO_BREAK_SPACES}]?(?:{SYMBOL}|(?:{UNITS})\b)|{KIND}")
        # A symbol is a span of its own, so what is known of each match is spread over the spans in it.
        each = find(with_unit.text, KIND)
        is_amount = tf.gather(tf.strings.length(with_unit.text) > 1, each.owner) | contains(spans, r"\p{Sc}")
        # Three groups after full stops are an IP address.
        grouped = rf"[1-9]\d?\d?(?:{group}\d{{3}}){{1,{2 if source.group == '.' else 5}}}(?:{decimal}\d+)?"
        misleading = rf"\d{{1,3}}{decimal}\d{{3}}"  # the target would read a group of thousands
        is_clear = matches(spans, rf"\D*(?:{grouped}|{misleading})")
        is_clear |= is_amount & matches(spans, rf"\D*\d+(?: \d{{3}})*{decimal}\d+")
        swapped = replace_all(
            spans, (decimal, "\0"), (rf"(\d){group}", rf"\1{self.target.group}"), (r"\x00", self.target.decimal)
        )
        return tf.where(is_clear & (each.text == NUMBER), swapped, spans)

    def rescaled(self, masked: Masked) -> Masked:
        """3 million becomes 300万. An amount that is not plain, such as a range, is copied with its word."""
        source, scales = self.source, scales_of(self.source)
        digits = rf"\d{{1,4}}(?:{source.group_pattern}\d{{3}})?(?:{re.escape(source.decimal)}\d{{1,4}})?"
        term = rf"{digits}\s?(?:{words_pattern(source)})"
        is_plain = matches(masked.spans, rf"\D*(?:{term})+") & (find(masked.text, KIND).text == VALUE)
        terms = find(tf.where(is_plain, masked.spans, ""), term)  # 1亿2000万 has two
        word = tf.strings.regex_replace(terms.text, r"^.*\d\s?", "")
        power = tf.gather([*scales.values()], tf.argmax(word[:, None] == [*scales], axis=1))
        number = replace_all(terms.text, (rf"{source.group_pattern}|\D+$", ""), (re.escape(source.decimal), "."))
        amounts = tf.strings.to_number(number, tf.float64) * 10 ** tf.cast(power, tf.float64)
        total = tf.math.unsorted_segment_sum(amounts, terms.owner, tf.size(masked.spans))
        sign = tf.strings.regex_replace(masked.spans, r"(?s)\d.*", "")
        return masked._replace(spans=tf.where(is_plain, sign + self.written(total), masked.spans))

    def written(self, amounts: tf.Tensor) -> tf.Tensor:
        target = self.target
        scales = {0: ""} | WRITTEN_SCALES.get(
            f"{target.language}-{target.script}", WRITTEN_SCALES.get(target.language, {})
        )
        sizes = tf.constant([10.0**power for power in scales], tf.float64)
        which = tf.maximum(tf.searchsorted(sizes, amounts, "right") - 1, 0)
        digits = tf.strings.as_string(amounts / tf.gather(sizes, which), precision=8)
        digits = tf.strings.regex_replace(digits, r"\.?0*$", "")
        # Each turn sets off one more group of thousands, from the right.
        grouping = [(r"^(\d{2,}|\d)(\d{3})($|[.'])", r"\1'\2\3")] * 6 * (target.language not in MYRIAD_LANGUAGES)
        digits = replace_all(digits, *grouping, (r"\.", target.decimal), ("'", target.group))
        return digits + tf.gather([*scales.values()], which)


def scales_of(notation: Notation) -> dict[str, int]:
    return SCALES.get(notation.language, SCALES["en"])


def words_pattern(notation: Notation) -> str:
    words = sorted(scales_of(notation), key=len, reverse=True)
    return "|".join(word + r"\b" * word[-1].isascii() for word in words)


def scaled_number(notation: Notation) -> str:
    in_range = rf"{NUMBER} ?(?:to|and|or|bis|à|[到至–~]) ?"
    return rf"(?:{in_range})?(?:{NUMBER}[ {NO_BREAK_SPACES}]?[多余]?(?:{words_pattern(notation)}))+"


def with_scale_words(masked: Masked, notation: Notation) -> Masked:
    def kinds_of(found: Found) -> tf.Tensor:
        return tf.fill(tf.shape(found.text), VALUE)

    return refine(masked, scaled_number(notation), kinds_of)
