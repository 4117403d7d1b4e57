import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tfnmt.text.characters import JOINER
from tfnmt.text.sentence_pairs import cut_sentences, split_pairs
from tfnmt.text.sentences import split_rows


def pieces_of(text):
    pieces = split_rows(tf.constant([text]), limit=120)
    texts = [piece.decode() for piece in pieces.text.numpy()]
    return texts, [piece for piece, searched in zip(texts, pieces.matched.numpy(), strict=True) if searched]


def sentences_of(text):
    pieces = cut_sentences(tf.constant([text]))
    return [piece.decode() for piece in pieces.text[pieces.matched].numpy()]


@pytest.mark.parametrize(
    "sentences",
    [
        ["A dog runs.", "Does it?", '"Yes!"', "Über alles."],
        ["Dr. J. K. Smith of the U.S. Army paid 3.50 e.g. On time.", "Then he left."],
        ["Open the file... and wait."],
        ["Er kam am 3. Mai an.", "Es regnete."],
        ["He waits for bus B.", "A boy sleeps in room 12.", "The end is on Jan. 5 or in max. 5 days."],
        ["It needs version 4.2.", "Older ones fail with `x`.", "Sorry."],
        ["你好。", "他说：“走吧！”", "好吗？？", "好"],
    ],
)
def test_splits_at_sentence_ends_only(sentences):
    assert sentences_of(("" if "。" in sentences[0] else " ").join(sentences)) == sentences


def test_block_tags_end_a_sentence():
    assert sentences_of("<p>A dog runs</p><p>A cat.<br/> A <b>man</b></p>") == ["A dog runs", "A cat.", "A <b>man</b>"]


def test_layout_stays():
    assert "".join(pieces_of(" One.  Two.\n\nThree\tfour ")[0]) == f" One.{JOINER}Two.\n\nThree\tfour "


def test_a_long_sentence_is_cut_at_a_comma():
    first, second = "word " * 15 + "end,", "more " * 15 + "end."
    assert pieces_of(f"{first} {second}")[1] == [first, second]


@given(
    st.lists(
        st.sampled_from(["word", "Word", " ", ". ", ", ", "\n", "字", "。", "x" * 200, "1", "Mr. "]), max_size=80
    ).map("".join)
)
def test_nothing_is_lost_and_no_sentence_is_too_long(text):
    pieces, sentences = pieces_of(text)
    assert "".join("".join(pieces).replace(JOINER, "").split()) == "".join(text.split())
    assert all(len(sentence) <= 122 for sentence in sentences)


def test_paragraphs_are_split_only_where_the_sentences_match():
    whole = [("One. Two.", "一和二。"), ("Go {a}. Be {b}.", "去{b}。在{a}。")]
    split = split_pairs([("<p>Open {a} now. Close {b} then.</p>", "<p>现在打开{a}。然后关闭{b}。</p>"), *whole])
    assert split == [("Open {a} now.", "现在打开{a}。"), ("Close {b} then.", "然后关闭{b}。"), *whole]
