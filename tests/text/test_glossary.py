import pytest
import tensorflow as tf

from tfnmt.base.errors import UserError
from tfnmt.text.glossary import Glossary

TERMS = {
    "red car": "Rotwagen", "car": "PKW", "car park": "Parkplatz", "park bench seat": "Sitz", "WHO": "WGO",
    "May": "Mai", "may": "darf", "café": "Bistro", "COVID-19": "Corona", "机器学习": "machine learning", "C++": "Cpp",
    "911": "112", "SKU": "Nummer",
}  # fmt: skip


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("A Red  car, a car.", "A ⟦Rotwagen⟧, a ⟦PKW⟧."),
        ("red car park", "⟦Rotwagen⟧ park"),
        ("car park bench", "⟦Parkplatz⟧ bench"),
        ("cars scar carré", "cars scar carré"),
        ("who is WHO", "who is ⟦WGO⟧"),
        ("may May", "⟦darf⟧ ⟦Mai⟧"),
        ("cafe\u0301 COVID-19 C++", "⟦Bistro⟧ ⟦Corona⟧ ⟦Cpp⟧"),
        ("学机器学习吧", "学⟦machine learning⟧吧"),
        ("`car` {car} https://a.org/car ⟦car⟧ <b>car</b>\n", "`car` {car} https://a.org/car ⟦car⟧ <b>⟦PKW⟧</b>\n"),
        ("911 for 1,911.00 or SKU-1207 car_park", "⟦112⟧ for 1,911.00 or SKU-1207 car_park"),
        ("{car, plural, one {a car}} **car**", "{car, plural, one {a ⟦PKW⟧}} **⟦PKW⟧**"),
        ("", ""),
    ],
)
def test_marks_terms(text, marked):
    assert Glossary(TERMS).mark(tf.constant([text]))[0].numpy().decode() == marked


def test_a_term_never_spans_two_rows():
    assert Glossary(TERMS).mark(tf.constant(["red", "car"])).numpy().tolist() == [b"red", "⟦PKW⟧".encode()]


def test_a_term_that_would_break_the_mark_is_refused():
    with pytest.raises(UserError, match="⟦ or ⟧"):
        Glossary({"a": "x⟧y"})
