"""What holds for any weights, shown on a model that was never trained."""

import re

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.models import random_model
from tfnmt.config.search import MAX_ROW_BYTES, SearchConfig
from tfnmt.inference.graph_translator import GraphTranslator

FREE = [
    "https://example.org/a_b?x=1",
    "me@example.org",
    "823123532",
    "-73%",
    "GitLab",
    "SITE_URL",
    "A-1207",
    "%1$s",
    "%(n)s",
    "{0}",
    "{{x}}",
    ":func:`f`",
    "😀",
    "Иван",
]
IN_TURN = ["%s", "%d", "%@", "{}", "<x/>"]
WORDS = ["the", "dog", "runs", "a", "runs.", "The", "dog,", "\n"]
PLAIN = st.sampled_from(WORDS + FREE + IN_TURN + ["cat", "⟦just so⟧"])
TREES = st.recursive(
    st.lists(PLAIN, max_size=8).map(" ".join),
    lambda inner: st.tuples(inner, st.sampled_from("biu"), inner, inner).map(
        lambda t: f"{t[0]} <{t[1]}>{t[2]}</{t[1]}> {t[3]}"
    ),
    max_leaves=8,
)


@pytest.fixture(scope="module")
def translator(vocabulary):
    model = random_model(spread=1.0, vocabulary_size=len(vocabulary))
    return GraphTranslator([model], vocabulary, SearchConfig(beam_size=3), {"cat": "Mieze"})


def nesting(text):
    """The tags' tree, whatever the order of siblings."""
    stack = [[]]
    for closing, name in re.findall("<(/?)([biu])>", text):
        if closing:
            children = sorted(stack.pop())
            assert stack[-1][-1] == (name,)
            stack[-1][-1] = (name, children)
        else:
            stack[-1].append((name,))
            stack.append([])
    return sorted(*stack)


@settings(max_examples=40)
@given(st.lists(TREES, min_size=1, max_size=4))
def test_every_span_comes_out_exactly_once_in_every_hypothesis(translator, texts):
    ranked = translator.translate(texts, [0] * len(texts), True).translations.numpy()
    for text, hypotheses in zip(texts, ranked, strict=True):
        assert hypotheses[0].strip() or not text.strip()
        for written in map(bytes.decode, filter(None, hypotheses)):
            assert {span: written.count(span) for span in FREE} == {span: text.count(span) for span in FREE}
            assert [written.count(x) for x in ("Mieze", "just so", "\n")] == [
                text.count(x) for x in ("cat", "just so", "\n")
            ]
            in_turn = "|".join(map(re.escape, IN_TURN))
            assert re.findall(in_turn, written) == re.findall(in_turn, text)
            assert nesting(written) == nesting(text)
            assert sorted(re.findall(r"\d+", written)) == sorted(re.findall(r"\d+", text))


@given(
    st.lists(st.sampled_from(["dog", "the", "Save", "7", "%s"]), max_size=4), st.sampled_from(["", ":", "!", "?", "."])
)
def test_the_key_and_the_ending_come_back(translator, words, ending):
    (written,) = translator.best([" ".join(["&Dog", *words]) + ending])
    assert len(re.findall(r"&\w", written)) == 1 and re.search("[.:!?]*$", written)[0] == ending


@given(st.lists(st.binary(max_size=30) | st.text(max_size=30).map(str.encode), max_size=5))
def test_no_row_fails_or_comes_back_blank_or_invalid(translator, rows):
    translated = translator.translate(tf.constant(rows, tf.string), tf.zeros([len(rows)], tf.int32), False)
    for row, (written,) in zip(rows, translated.translations.numpy(), strict=True):
        assert bool(written.strip()) == bool(row.strip()) or not row.decode(errors="replace").strip()
        assert written.decode().count("\n") == row.count(b"\n")


def test_a_row_is_translated_the_same_in_any_company(translator):
    texts = ["1. ", "a dog", "the dog runs " * 15, "", "The dog runs. The dog runs %s"]
    assert translator.best(texts) == [translator.best([text])[0] for text in texts]


def test_a_row_past_the_limit_is_refused_alone(translator):
    translated = translator.translate(["a dog", "a" * (MAX_ROW_BYTES + 1)], [0, 0], False)
    assert translated.too_long.numpy().tolist() == [False, True]
    assert translated.translations.numpy()[:, 0].tolist() == [translator.best(["a dog"])[0].encode(), b""]


def test_spelling_variants_are_translated_alike(translator):
    assert len(set(translator.best(["The dog runs", "The Dog Runs", "The\xa0dog  runs", "Ｔhe do\xadg runs"]))) == 1


def test_capitals_change_only_the_case(translator):
    plain, capitals = translator.best(["The dog runs", "THE DOG RUNS"])
    assert capitals == plain.upper()


def test_a_paragraph_is_its_sentences_joined(translator):
    whole, *parts = (
        translator.translate([text], [0], False) for text in ("The dog runs. The dog.", "The dog runs.", "The dog.")
    )
    assert whole.translations[0, 0].numpy() == b" ".join(part.translations[0, 0].numpy() for part in parts)
    np.testing.assert_allclose(whole.scores, sum(part.scores for part in parts), rtol=1e-5)
