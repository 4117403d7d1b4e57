import csv

import keras
import numpy as np
import pytest
import sacrebleu
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

import tfnmt
from tfnmt.formats.lines import read_lines
from tfnmt.metrics.graph_tokenizer import tokenize
from tfnmt.metrics.tokenizer import tokenizer_for

BITS = [
    *"ab.,-'\"(/1 2   ΣİßÉ你好，。“—€😀𠀀\0\t\n\r\x1c\x85\xa0\u2003\u2028\u3000\u200b\u0301",
    *("the ", "the cat ", "3.5", "2016.", "1-2", "&amp;", "&quot;", "&lt;", "&amp;gt;", "<skipped>", "-\n"),
]
TEXT = st.lists(st.sampled_from(BITS), max_size=14).map("".join)
METHODS = ["13a", "zh", "char", "none"]


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=40)
@given(
    st.integers(1, 3).flatmap(
        lambda n: st.lists(st.lists(TEXT, min_size=n + 1, max_size=n + 1), min_size=1, max_size=6)
    ),
    st.booleans(),
    st.sampled_from(["exp", "none"]),
)
def test_equals_sacrebleu(method, rows, lowercase, smooth):
    hypotheses, references = [row[0] + row[1] for row in rows], [row[1:] for row in rows]
    theirs = sacrebleu.BLEU(lowercase, True, method, smooth)
    expected = theirs.corpus_score(hypotheses, list(zip(*references, strict=True)))
    ours = tfnmt.Bleu(method, smooth, lowercase)
    ours.update_state(references[:2], hypotheses[:2])
    if rows[2:]:
        ours.update_state(references[2:], hypotheses[2:])
    assert np.array(ours.matches).tolist() == expected.counts
    assert [int(length) for length in ours.lengths()] == [expected.sys_len, expected.ref_len]
    np.testing.assert_allclose(ours.precisions(), expected.precisions)
    assert float(ours.result()) == pytest.approx(expected.score, abs=1e-9)
    assert str(theirs.get_signature()).startswith(ours.signature(len(references[0])))


@pytest.mark.parametrize("method", METHODS)
def test_every_character_is_tokenised_as_sacrebleu_does(method):
    codes = [*range(0xD800), *range(0xE000, 0x10000), *range(0x1F000, 0x30000, 61)]
    texts = ["x".join(map(chr, codes[start : start + 500])) for start in range(0, len(codes), 500)]
    ours = tokenize(tf.constant(texts), method).to_list()
    theirs = sacrebleu.BLEU(tokenize=method).tokenizer
    assert [[token.decode() for token in row] for row in ours] == [theirs(text).split() for text in texts]


def test_counts_are_clipped_at_the_most_in_any_one_reference():
    bleu = tfnmt.Bleu()
    bleu.update_state([["the cat is on the mat", "there is a cat on the mat"]], ["the the the the the the the"])
    assert float(bleu.precisions()[0]) == pytest.approx(100 * 2 / 7)


def test_runs_in_a_graph_resets_and_serialises():
    bleu = keras.metrics.deserialize(keras.metrics.serialize(tfnmt.Bleu("char")))
    text = tf.TensorSpec([None], tf.string)
    update = tf.function(lambda a, b: bleu(a, b), input_signature=[text, text], autograph=False)
    assert float(update(["abcde"], ["abcde"])) == pytest.approx(100)
    bleu.reset_state()
    assert float(bleu.result()) == 0


def test_unequal_numbers_of_sentences_are_refused():
    with pytest.raises(tfnmt.UserError, match="do not fit"):
        tfnmt.Bleu().update_state(["a", "b"], ["a"])


def test_the_tokeniser_follows_the_script():
    assert [tokenizer_for([text]) for text in ("Ein Hund", "一只狗", "犬がいる")] == ["13a", "zh", "char"]


def test_equals_the_published_wmt22_scores(shared_data):
    checked = 0
    for row in csv.DictReader(read_lines(shared_data / "wmt22/automatic-scores.tsv"), delimiter="\t"):
        folder, language = shared_data / "wmt22" / row["pair"], row["pair"][-2:]
        system = folder / f"hyp.{row['system']}.{language}.gz"
        if row["metric"].startswith("bleu-") and system.exists():
            names = row["metric"].removeprefix("bleu-").replace("all", "AB")
            references = [list(read_lines(folder / f"ref.{name}.{language}.gz")) for name in names]
            bleu = tfnmt.Bleu(tokenizer_for(references[0]))
            bleu.update_state(list(zip(*references, strict=True)), list(read_lines(system)))
            assert float(bleu.result()) == pytest.approx(float(row["score"]), abs=1e-4)
            checked += 1
    assert checked == 24
