import pytest
import tensorflow as tf
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st

from tfnmt.text.numbers import Notation, NumberWriter
from tfnmt.text.spans import fill, find_spans


def localised(text, source, target):
    masked, rescaled = NumberWriter(Notation.of(source), Notation.of(target)).localised(find_spans(tf.constant([text])))
    return fill(*masked)[0].numpy().decode(), bool(rescaled[0])


@given(st.integers(-(10**10), 10**10), st.permutations(["en", "de", "fr"]))
def test_an_amount_is_written_as_cldr_writes_it(cents, languages):
    source, target, _ = languages
    before, after = (format_decimal(cents / 100, "#,##0.00", locale=code) for code in (source, target))
    if {source, target} != {"de", "fr"}:  # which share the decimal comma, so either reads the other
        assert localised(f"{before} kg", source, target)[0] == f"{after} kg"


@pytest.mark.parametrize(
    ("text", "german"),
    [
        ("1,250 dogs", "1.250 dogs"),
        ("$1,499.95", "$1.499,95"),
        ("99.95% of 2.5 MB", "99,95% of 2,5 MB"),
        ("1.250", "1,250"),
    ],
)
def test_clear_separators_are_the_targets(text, german):
    assert localised(text, "en", "de") == (german, False)


@pytest.mark.parametrize(
    "text", ["version 2.5 is", "3.11.2", "10.0.0.100", "v1.250", "1,2,3", "12,34", "`1,250`", "⟦1,250⟧"]
)
def test_versions_codes_and_lists_stay(text):
    assert localised(text, "en", "de")[0] == text


@pytest.mark.parametrize(
    ("text", "source", "target", "converted"),
    [
        ("has 3 million dogs", "en", "zh", "has 300万 dogs"),
        ("$2.5 billion", "en", "zh-TW", "$25億"),
        ("5 thousand", "en", "zh", "5000"),
        ("3 to 5 million", "en", "zh", "3 to 5 million"),
        ("有300万人", "zh", "en", "有3 million人"),
        ("1亿2000万", "zh", "en", "120 million"),
        ("12.5万", "zh", "en", "125,000"),
        ("3亿", "zh", "de", "300.000.000"),
    ],
)
def test_myriads_and_millions_keep_their_value(text, source, target, converted):
    assert localised(text, source, target) == (converted, True)
