import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.text.corpora import GERMAN, read, shown, vocabulary_of, written
from tfnmt.config.search import SearchConfig
from tfnmt.text.pipeline import Pipeline
from tfnmt.text.spans import fill, mask

SPANS = [
    *("https://example.org/a_b?x=1", "http://a.de/x_(y)#z", "www.example.com/a", "example.org", "example.de/shop"),
    *("example.co.uk", "a.b+c@mail.example.org", "o'neil@example.org", "https://ko.example.org/wiki/한국어"),
    *("7", "73", "-4000", "+5", "50%", "50 %", "£250", "20 €", "12 000", "1 250 000", "+49 30 555 0100", "２０１６"),
    *("555-123-4567", "2016-01-02", "10:30", "1.2.3", "192.168.100.200", "A-1207", "x86_64", "AB-12-CD", "4K", "1️⃣"),
    *("%s", "%d", "%1$s", "%(n)s", "%@", "%1$@", "%-5.2f", "%lld", "%%", "%1", "%L1", "%{x}", "%#@files@", "%1$#@x@"),
    *("%arg", "%NAME%", "$1", "$name", "$NAME$", "$t(a.b)", ":count", "%dx%d", "%Y-%m-%d", "{n}%", "\u2068%s\u2069"),
    *("{0}", "{}", "{name:>10}", "{{x}}", "{{ user.name }}", "${HOME}", "$PATH", "{n, number, percent}"),
    *("123e4567-e89b-42d3-a456-426614174000", r"C:\Users\me", "/etc/app/", "~/bin", "docs/index.html", "*.txt"),
    *("SITE_BASE_URL", "user_name", "__init__", "--force", "-v", "settings.py", "os.path.join()", "@someone"),
    *("<img src=\"x>y\" id='z'>", "<x1/>", "<name>", "<!-- note -->", "&nbsp;", "<b>%1$s</b>", "<code>a b</code>"),
    *("`x`", "``a `b` c``", ":func:`open`", ":c:func:`Py_Initialize`", ":ref:`anchor`", ":ttag:`if <if>`"),
    *("GitLab", "Wagtail", "URL", "CSS", "R&D", "Kowalski", "Ada Lovelace", "B"),
    *("😀", "👩‍👩‍👧", "❤️", "Иван Петров", "东京", "Dvořák", "Dvor\u030ca\u0301k", "می\u200cخواهم", "\0", "\x10"),
]


@pytest.mark.parametrize("span", SPANS)
def test_is_found_whole(pipeline, span):
    assert read(pipeline, f"Save the {span}, and ({span}).")[1] == [span, span]


@pytest.mark.parametrize(
    "text",
    [
        "the cafe\u0301",
        "no\xa0break",
        "you’re “red”",
        "ｄｏｇ",
        "THE CAFÉ",
        "dog...and cat--a bus",
        "The man from Munich",
        "On TV",
    ],
)
def test_ordinary_text_is_left_to_the_model(pipeline, text):
    assert read(pipeline, text)[1] == []


def test_a_new_word_at_the_start_is_a_name_unless_it_is_kin_to_a_known_one(pipeline):
    assert [read(pipeline, text)[1] for text in ("Warnings run", "Kowalski runs", "save the Warnings")] == [
        [],
        ["Kowalski"],
        ["Warnings"],
    ]


def test_a_keyword_is_a_plain_word_in_a_sentence_in_capitals():
    pipeline = Pipeline(vocabulary_of([*GERMAN, ("Save the AND", "Das AND speichern")], "en", "de"), SearchConfig())
    assert read(pipeline, "The dog AND the cat")[1] == read(pipeline, "SAVE AND")[1] == ["AND"]
    assert read(pipeline, "THE DOG AND THE URL")[1] == ["URL"]


def spans_of(text, **options):
    return [span.decode() for span in mask(tf.constant([text]), **options).spans.numpy()]


def test_chinese_around_an_address_is_not_part_of_it():
    assert spans_of("请见https://a.org/x获取") == ["https://a.org/x"]
    assert spans_of("见 https://a.org/wiki/获取") == ["https://a.org/wiki/获取"]


def test_the_exact_mark_works_even_without_protection():
    assert spans_of("Put ⟦just <this>⟧ at 2016", protect=False) == ["just <this>"]


def test_a_label_in_brackets_is_prose_under_any_role():
    assert spans_of(":commit:`(patch) <a1>` :attr:`patch <a>`") == [":commit:`", " <a1>`", ":attr:`patch <a>`"]


def test_a_python_session_is_one_span_up_to_a_blank_line():
    assert spans_of("Try this:\n>>> x = 1\n... y\n2\n\nand a >>> b") == [">>> x = 1\n... y\n2"]


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from([*SPANS, *" *_`<>[](){}%&'\\\n.a", "{n, plural,", "x" * 200]), max_size=12).map("".join)
)
def test_masking_loses_nothing(text):
    assert fill(*mask(tf.constant([text])))[0].numpy().decode() == text


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        *(("<b>", "</b>"), ('<a href="x">', "</a>"), ("**", "**"), ("*", "*"), ("_", "_"), ("~~", "~~")),
        *(("[", "](https://example.org/a_(b))"), ("^[", "](inflect: true)"), ("%(start)s", "%(end)s")),
        *((":ref:`", " <an-anchor>`"), ("`", " <https://example.org>`_"), (":attr:`", " <a.b>`")),
    ],
)
def test_markup_stays_round_its_translated_words(pipeline, opening, closing):
    text = f"A {opening}red dog{closing} runs."
    assert read(pipeline, text) == (["a⟨ red dog⟩ runs."], [opening, closing])
    assert written(pipeline, text, "es rennt ein⟨ roter Hund⟩") == f"Es rennt ein {opening}roter Hund{closing}."


def test_pairs_of_tags_may_change_places(pipeline):
    text = "The man wants to <b>save</b> the <i>red <u>dog</u></i>"
    assert read(pipeline, text)[0] == ["the man wants to⟨ save⟩ the⟪ red⟬ dog⟭⟫"]
    assert written(pipeline, text, "den⟪ roten⟬ Hund⟭⟫⟨ retten⟩") == "Den <i>roten <u>Hund</u></i> <b>retten</b>"


def test_each_branch_of_an_icu_message_is_a_sentence(pipeline):
    syntax = "{g, select, male {{n, plural, offset:1 =1 {%s} other {%s}}} other {%s}} %s"
    text = syntax % ("A dog runs", "{name} has # dogs", "The cat.", "in {place}")
    assert read(pipeline, text)[0] == ["a dog runs", "① has ② dogs", "the cat.", "in ①"]
    translated = written(pipeline, text, "ein Hund rennt", "② Hunde hat ①", "die Katze", "im ①")
    assert translated == syntax % ("Ein Hund rennt", "# Hunde hat {name}", "Die Katze.", "im {place}")


@pytest.mark.parametrize(
    "layout", ["# %s", "- %s", "1. %s", "> - [x] %s", "<p>%s</p>", "<li><b>%s</b></li>", "%s<br/>", r"%s\n"]
)
def test_layout_never_reaches_the_model(pipeline, layout):
    assert read(pipeline, layout % "A dog runs.") == (["a dog runs."], [])
    assert written(pipeline, layout % "A dog runs.", "ein Hund rennt") == layout % "Ein Hund rennt."


def test_unnumbered_placeholders_share_a_stand_in_and_so_keep_their_order(pipeline):
    text = "save %s and {name} and %d and <x1/>"
    assert read(pipeline, text)[0] == ["save ① and ② and ① and ①"]
    assert written(pipeline, text, "② ① ① ①") == "{name} %s %d <x1/>"


def test_there_may_be_more_spans_than_stand_ins(pipeline):
    text = "save " + " and ".join("12345678")
    assert written(pipeline, text, "⑥ ⑤ ④ ③ ② ① ② ①") == "6 5 4 3 2 1 8 7"


@pytest.mark.parametrize(
    ("model", "finished"),
    [("①②", "12 %s"), ("①.②", "12. %s"), ("x①,5 ②y", "x 12, 5 %s y"), ("-① ②", "- 12 %s"), ("①er ②", "12er %s")],
)
def test_spans_never_run_into_their_neighbours(pipeline, model, finished):
    assert written(pipeline, "save 12 and %s", model) == finished


def test_pairs_share_stand_ins_and_spans_without_a_twin_stay_text(pipeline):
    pair = ["{a} and <b>the</b> <i>dog</i> in 1,250 Wagtail 7"], ["Wagtail <i>Hund</i> <b>der</b> 1.250 {c} {a} sieben"]
    source, target = (shown(pipeline, side)[0] for side in pipeline.encode_pairs(*map(tf.constant, pair)))
    assert (source, target) == ("① and⟨ the⟩⟪ dog⟫ in ② ③ 7", "③⟪ Hund⟫⟨ der⟩ ② {c} ① sieben")
    assert "{c}" not in shown(pipeline, pipeline.encode_pairs(*map(tf.constant, pair), drop_strays=True)[1])[0]
