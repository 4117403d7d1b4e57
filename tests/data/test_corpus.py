import gzip

import numpy as np
import pytest
import sentencepiece

from tfnmt import load_corpus
from tfnmt.base.errors import UserError
from tfnmt.base.ids import CLOSING_TAG, FIRST_SPAN, OPENING_TAG, RESERVED
from tfnmt.config.reading import FormatConfig
from tfnmt.config.search import SearchConfig
from tfnmt.config.training import DataConfig
from tfnmt.data import corpus as corpus_module
from tfnmt.data.demo import demo_pairs, number
from tfnmt.data.split import survey


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(pairs, name="pairs.tsv.gz"):
    with gzip.open(name, "wt") as file:
        file.writelines(f"{source}\t{target}\n" for source, target in pairs)
    return [name]


def examples(corpus):
    sides = np.split(corpus.pairs.tokens, np.cumsum(corpus.pairs.lengths)[:-1])
    return [(source.tolist(), target.tolist()) for source, target in zip(sides[::2], sides[1::2], strict=True)]


def texts(corpus):
    decode = sentencepiece.SentencePieceProcessor(model_proto=corpus.vocabulary.subwords).decode
    return [(decode(source).strip(), decode(target).strip()) for source, target in examples(corpus)]


def test_forty_pairs_get_a_smaller_vocabulary_and_keep_their_punctuation():
    pairs = demo_pairs(40)
    corpus = load_corpus(written(pairs), vocabulary_size=8000)
    assert len(corpus.vocabulary) < 4000 and corpus.vocabulary.sentence_joiner == ""
    assert set(pairs) <= {*texts(corpus), *corpus.validation}
    assert corpus.target_counts().sum() == corpus.facts["target_tokens"]


def test_a_source_is_never_on_both_sides_of_the_split():
    pairs = [
        (case(source), f"{target}{n}")
        for source, target in demo_pairs(200)
        for n, case in enumerate((str, str.lower, str))
    ]
    corpus = load_corpus(written(pairs))
    held = {source.lower() for source, _ in corpus.validation}
    assert held and not held & {source.lower() for source, _ in texts(corpus)}
    assert sorted(survey(pairs[::-1], True).held_out) == sorted(corpus.validation)


def test_dropped_pairs_and_overlap_are_counted_and_references_stay_raw():
    pairs = [*demo_pairs(30), ("word " * 300, "字"), ("blank", " ")]
    corpus = load_corpus(written(pairs), written([pairs[0], ("new", "ﬁ鑫")], "valid.tsv.gz"))
    assert (
        sorted(corpus.facts["dropped"].values()) == [1, 1]
        and "over 200 tokens (--max-length)" in corpus.facts["dropped"]
    )
    assert corpus.facts["validation_also_in_training"] == 1
    assert corpus.validation[1] == ("new", "ﬁ鑫")


def test_no_pairs_left_is_an_error_that_leaves_no_cache(tmp_path):
    data = DataConfig(train=tuple(written(demo_pairs(30))), max_length=1)
    with pytest.raises(UserError, match=r"No training pairs are left.*--max-length"):
        corpus_module.prepare(data, FormatConfig(), SearchConfig(), tmp_path / "cache")
    assert not [path for path in (tmp_path / "cache").iterdir() if path.is_dir()]


def test_the_cache_is_keyed_by_content(monkeypatch):
    name = written(demo_pairs(30))
    first = load_corpus(name)
    with monkeypatch.context() as patch:
        patch.setattr(corpus_module, "build", lambda *_: pytest.fail("prepared again"))
        assert load_corpus(name).key == first.key
    assert load_corpus(written(demo_pairs(31))).key != first.key


def test_paragraphs_are_split_only_where_the_sentences_match():
    pairs = [
        ("Open {a} now. Close {b} then.", "现在打开{a}。然后关闭{b}。"),
        ("One. Two.", "一和二。"),
        ("Go {a}. Be {b}.", "去{b}。在{a}。"),
    ]
    sources = [source for source, _ in texts(load_corpus(written(pairs), written([("x", "字")], "valid.tsv.gz")))]
    assert [source.count(".") for source in sources[:4]] == [1, 1, 2, 2]


def test_altered_copies_have_the_same_spans_on_both_sides():
    taught = [
        [sorted(id_ for id_ in side if FIRST_SPAN <= id_ < RESERVED) for side in pair]
        for pair in examples(load_corpus(written(demo_pairs(2000))))
        if any(FIRST_SPAN <= id_ < RESERVED for id_ in pair[0])
    ]
    assert len(taught) > 100 and all(source == target for source, target in taught)
    assert all(source.count(OPENING_TAG) == source.count(CLOSING_TAG) for source, _ in taught)
    assert {id_ for source, _ in taught for id_ in source} == set(range(FIRST_SPAN, RESERVED))


def test_the_demo_grammar_counts_correctly():
    assert [number(value) for value in (2, 12, 20, 42)] == [
        ("two", "两"),
        ("twelve", "十二"),
        ("twenty", "二十"),
        ("forty-two", "四十二"),
    ]
