import pytest
import tensorflow as tf

from tfnmt.text.cleaning import finish, respace
from tfnmt.text.patterns import CLOSING, OPENING, VALUES
from tfnmt.text.spans import mask, mask_pairs, unmask

KNOWN = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.,:;!?'\"()%<>-é请见获取"


def spans_of(text, **options):
    return [span.decode() for span in mask(tf.constant([text]), known_characters=KNOWN, **options).spans.numpy()]


@pytest.mark.parametrize(
    "span",
    [
        *(
            "https://example.org/a_b?x=1",
            "http://a.de/x_(y)#z",
            "www.example.com/a",
            "example.org",
            "a.b+c@mail.example.org",
        ),
        *("823123532", "2016", "1,234.50", "555-123-4567", "2016-01-02", "A-1207", "x86_64", "AB-12-CD", "4K"),
        *("%s", "%d", "%1$s", "%(n)s", "%@", "%1$@", "%-5.2f", "%lld", "%%", "%1", "%L1", "%{x}", "%#@files@"),
        *(
            "{0}",
            "{}",
            "{name:>10}",
            "{{x}}",
            "{{ user.name }}",
            "${HOME}",
            "$PATH",
            "{n, plural, one {# a} other {# b}}",
        ),
        *("<b>", "</b>", "<br/>", "<br />", "<a href=\"x>y\" id='z'>", "<0>", "<!-- note -->", "&nbsp;", "<b>%1$s</b>"),
        *(
            "`x`",
            "``a `b` c``",
            ":func:`open`",
            ":c:func:`Py_Initialize`",
            ":ref:`the guide <guide>`",
            "`Site <https://a.org>`_",
        ),
        *("😀", "👩‍👩‍👧", "❤️", "Иван Петров", "东京", "Dvořák", "Dvor\u030ca\u0301k", "€", "\0", "\x10"),
    ],
)
def test_is_found_whole(span):
    assert spans_of(f"See {span}, or ({span}).") == [span, span]


@pytest.mark.parametrize(
    "text",
    [
        "50% of 123 dogs",
        "a < b > c",
        "the 3rd 10-year-old",
        "cafe\u0301",
        "no\xa0break",
        "don’t “go”",
        "ＡＢＣ",
        "CAFÉ NOIR",
    ],
)
def test_ordinary_text_is_left_to_the_model(text):
    assert spans_of(text) == []


def test_chinese_around_an_address_is_not_part_of_it():
    assert spans_of("请见https://a.org/x获取") == ["https://a.org/x"]
    assert spans_of("见 https://a.org/wiki/获取") == ["https://a.org/wiki/获取"]


def test_the_exact_mark_works_even_without_protection():
    assert spans_of("Put ⟦just <this>⟧ at 2016", protect=False) == ["just <this>"]


def test_tags_and_unnumbered_placeholders_are_ordered():
    masked = mask(tf.constant(["<b> %s {} %1$s {0} 2016 </b>"]))
    assert masked.ordered.numpy().tolist() == [True, True, True, False, False, False, True]


def test_unmasking_follows_the_stand_ins_when_there_are_more_spans_than_ids():
    numbers = [str(1000 + number) for number in range(8)]
    masked = mask(tf.constant(["{a}", " ".join(numbers)]))
    moved = " ".join(VALUES[::-1] + VALUES[1] + VALUES[0])
    filled = unmask(tf.constant([moved]), tf.constant([0]), tf.constant([1]), masked.text, masked.spans)
    assert filled[0].numpy().decode().split() == [*numbers[5::-1], numbers[7], numbers[6]]


def test_pairs_share_stand_ins_and_keep_spans_without_a_twin_as_text():
    source, target = mask_pairs(tf.constant(["{a} of {b} in 2016, {a}"]), tf.constant(["{b} {a} {a} 二〇一六 {c}"]))
    assert source[0].numpy().decode() == f"{VALUES[0]} of {VALUES[1]} in 2016, {VALUES[3]}"
    assert target[0].numpy().decode() == f"{VALUES[1]} {VALUES[0]} {VALUES[3]} 二〇一六 {{c}}"


def test_tags_leave_the_words_tokens_alone_and_come_back_in_place():
    text = f"{OPENING}A{CLOSING} big {OPENING}{OPENING}dog{CLOSING}{CLOSING}."
    spaced = respace(tf.constant([text]))
    assert spaced[0].numpy().decode().replace(OPENING, "").replace(CLOSING, "") == " A big dog."
    assert finish(spaced)[0].numpy().decode() == text


def test_a_python_session_is_one_span_up_to_a_blank_line():
    assert spans_of("Try this:\n>>> x = 1\n... y\n2\n\nand a >>> b") == [">>> x = 1\n... y\n2"]
