import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tfnmt.text.sentences import split_rows


def pieces_of(text, joiner=" ", limit=120):
    pieces = split_rows(tf.constant([text]), joiner, limit)
    return [piece.decode() for piece in pieces.text.numpy()], pieces.matched.numpy()


def sentences_of(text, **options):
    return [piece for piece, searched in zip(*pieces_of(text, **options), strict=True) if searched]


@pytest.mark.parametrize(
    "sentences",
    [
        ["A dog runs.", "Does it?", '"Yes!"', "Über alles."],
        ["Dr. J. K. Smith of the U.S. Army paid 3.50 e.g. On time.", "Then he left."],
        ["1. Open the file... and wait."],
        ["Er kam am 3. Mai an.", "Es regnete."],
        ["你好。", "他说：“走吧！”", "好吗？？", "好"],
    ],
)
def test_splits_at_sentence_ends_only(sentences):
    assert sentences_of(("" if "。" in sentences[0] else " ").join(sentences)) == sentences


def test_sentences_are_joined_in_the_targets_way_and_layout_stays():
    assert "".join(pieces_of(" One.  Two.\n\nThree\tfour ", joiner="")[0]) == " One.Two.\n\nThree\tfour "
    assert "".join(pieces_of("一。二。")[0]) == "一。 二。"


def test_a_long_sentence_is_cut_at_a_comma():
    first, second = "word " * 15 + "end,", "more " * 15 + "end."
    assert sentences_of(f"{first} {second}") == [first, second]


@given(
    st.lists(
        st.sampled_from(["word", "Word", " ", ". ", ", ", "\n", "字", "。", "x" * 200, "1", "Mr. "]), max_size=80
    ).map("".join)
)
def test_nothing_is_lost_and_no_sentence_is_too_long(text):
    assert "".join("".join(pieces_of(text)[0]).split()) == "".join(text.split())
    assert all(len(sentence) <= 122 for sentence in sentences_of(text))
