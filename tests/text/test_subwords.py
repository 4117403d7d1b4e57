import tempfile

import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tfnmt.base.errors import UserError
from tfnmt.base.ids import END, FIRST_ORDINARY, RESERVED, UNKNOWN
from tfnmt.text.subwords import Subwords, train_subwords

TEXTS = [" the dog runs", " the dogs run", " 你好，世界！", " <unk> <s> </s> @@"] * 10


@pytest.fixture(scope="module", params=["subword", "word", "character"])
def subwords(request):
    return Subwords(train_subwords(TEXTS, 8000, request.param))


@given(
    st.lists(st.text() | st.sampled_from(["▁", "\x1a", "_", "-", "  ", "，？！", "<unk>", "</s>", "\0", "dog"])).map(
        "".join
    )
)
def test_any_text_survives_the_round_trip(subwords, text):
    ids = subwords.encode(tf.constant([text]))
    assert subwords.decode(ids)[0].numpy().decode() == text
    assert min(ids[0, :-1].numpy(), default=END + 1) > END and UNKNOWN not in ids[0].numpy()


@pytest.mark.parametrize(("unit", "expected"), [("word", ["▁the", "▁", "g", "o", "d"]), ("character", [*"▁the▁god"])])
def test_words_and_characters(unit, expected):
    subwords = Subwords(train_subwords(TEXTS, 8000, unit))
    assert [
        name.decode() for name in subwords.names(subwords.encode(tf.constant([" the god"]))[0, :-1]).numpy()
    ] == expected


@pytest.mark.parametrize("unit", ["subword", "word"])
def test_a_model_holds_no_chinese_sentence_and_no_path(unit):
    sentence = "老师昨天在市场买了三本书"
    model = train_subwords([f" {sentence}"] * 50, 8000, unit)
    assert sentence[:7].encode() not in model and tempfile.gettempdir().encode() not in model


def test_the_ids_that_search_skips_are_the_control_bytes(subwords):
    names = subwords.names(tf.range(RESERVED, FIRST_ORDINARY)).numpy()
    assert [name.decode() for name in names] == [f"<0x{code:02X}>" for code in range(32)]


def test_more_characters_than_fit_are_spelled_in_bytes():
    text = "".join(map(chr, range(0x4E00, 0x5000)))
    subwords = Subwords(train_subwords([text], 400))
    assert subwords.decode(subwords.encode(tf.constant([text])))[0].numpy().decode() == text
    with pytest.raises(UserError, match="--vocabulary-size must be at least"):
        train_subwords([text], 100)
