import gzip
from dataclasses import replace

import numpy as np
import pytest
import sentencepiece

from tfnmt import load_corpus
from tfnmt.base.errors import UserError
from tfnmt.config.reading import FormatConfig
from tfnmt.config.search import SearchConfig
from tfnmt.config.training import DataConfig
from tfnmt.data import corpus as corpus_module
from tfnmt.data.demo import demo_pairs, number
from tfnmt.data.preparation import Recipe
from tfnmt.data.split import survey
from tfnmt.data.trained_sources import letters_of


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(pairs, name="pairs.tsv.gz"):
    with gzip.open(name, "wt") as file:
        file.writelines(f"{source}\t{target}\n" for source, target in pairs)
    return [name]


def examples(corpus, part="pairs"):
    pairs = getattr(corpus, part)
    sides = np.split(pairs.tokens, np.cumsum(pairs.lengths)[:-1])
    return [(source.tolist(), target.tolist()) for source, target in zip(sides[::2], sides[1::2], strict=True)]


def texts(corpus):
    decode = sentencepiece.SentencePieceProcessor(model_proto=corpus.vocabulary.subwords).decode
    return [(decode(source).strip(), decode(target).strip()) for source, target in examples(corpus)]


def test_forty_pairs_get_a_smaller_vocabulary_and_keep_their_text():
    pairs = demo_pairs(40)
    corpus = load_corpus(written(pairs), vocabulary_size=8000)
    assert len(corpus.vocabulary) < 4000 and corpus.vocabulary.sentence_joiner == ""
    trained = [pair for pair in pairs if pair not in corpus.validation]
    assert {target[:-1] for _, target in trained} <= {target for _, target in texts(corpus)}
    assert corpus.target_counts().sum() == corpus.facts.target_tokens


def test_a_source_is_never_on_both_sides_of_the_split():
    pairs = [
        (case(source), f"{target}{n}")
        for source, target in demo_pairs(200)
        for n, case in enumerate((str, str.lower, str))
    ]
    corpus = load_corpus(written(pairs))
    held = {source.lower() for source, _ in corpus.validation}
    assert held and not set(map(letters_of, held)) & {letters_of(source) for source, _ in texts(corpus)}
    assert sorted(survey(pairs[::-1], True).held_out) == sorted(corpus.validation)


def test_dropped_pairs_and_overlap_are_counted_and_references_stay_raw():
    pairs = [*demo_pairs(30), ("word " * 300, "字"), ("blank", " ")]
    corpus = load_corpus(written(pairs), written([pairs[0], ("new", "ﬁ鑫")], "valid.tsv.gz"))
    assert sorted(corpus.facts.dropped.values()) == [1, 1] and "over 200 tokens (--max-length)" in corpus.facts.dropped
    assert corpus.facts.validation_also_in_training == 1
    assert corpus.validation[1] == ("new", "ﬁ鑫")


def test_no_pairs_left_is_an_error_that_leaves_no_cache(tmp_path):
    data = DataConfig(train=tuple(written(demo_pairs(30))), max_length=1)
    with pytest.raises(UserError, match=r"No training pairs are left.*--max-length"):
        corpus_module.prepare(Recipe(data, FormatConfig(), SearchConfig()), tmp_path / "cache")
    assert not [path for path in (tmp_path / "cache").iterdir() if path.is_dir()]


def test_the_cache_is_keyed_by_content(monkeypatch):
    name = written(demo_pairs(30))
    first = load_corpus(name)
    with monkeypatch.context() as patch:
        patch.setattr(corpus_module, "Preparation", lambda *_: pytest.fail("prepared again"))
        assert load_corpus(name).key == first.key
    assert load_corpus(written(demo_pairs(31))).key != first.key


@pytest.mark.parametrize("name", ["tokens.bin", "subwords.model", "checksums.json"])
def test_a_damaged_cache_is_rebuilt(tmp_path, capsys, name):
    first = load_corpus(written(demo_pairs(30)))
    expected, path = examples(first), tmp_path / "runs/.cache" / first.key / name
    path.write_bytes(path.read_bytes()[:100])
    assert examples(load_corpus(["pairs.tsv.gz"])) == expected and "prepared again" in capsys.readouterr().err


def test_background_teaches_the_vocabulary_and_never_shares_a_source(tmp_path):
    own, (unrelated, *_) = demo_pairs(60), demo_pairs(61)[60:]
    other = [(source.upper(), "错") for source, _ in own] + [(unrelated[0], "鑫")] * 9
    data = DataConfig(train=tuple(written(own)), background=tuple(written(other, "other.tsv.gz")), span_rate=0)
    corpus = corpus_module.prepare(Recipe(data, FormatConfig(), SearchConfig()), tmp_path / "cache")
    assert set(corpus.validation) < set(own) and "鑫" in corpus.vocabulary.pieces
    assert (corpus.facts.background_dropped, len(examples(corpus, "background"))) == (60, 9)
    held_out = [pair in corpus.validation for pair in own]
    assert corpus.sources.contains(source for source, _ in [*own, unrelated]).tolist() == [
        *np.logical_not(held_out),
        True,
    ]


def test_corrections_are_all_trained_on_and_replace_what_is_replayed(tmp_path):
    old = demo_pairs(60)
    data = DataConfig(train=tuple(written(old)), valid=tuple(written(old[:1], "valid.tsv.gz")), span_rate=0)
    parent = corpus_module.prepare(Recipe(data, FormatConfig(), SearchConfig()), tmp_path / "cache")
    fixes = [(old[0][0], "对。"), ("A new one.", "新的。")]
    data = DataConfig(train=tuple(written(fixes)), span_rate=0)
    recipe = Recipe(data, FormatConfig(), SearchConfig(), parent.vocabulary, corrections=None, replay=[parent.pairs])
    corpus = corpus_module.prepare(recipe, tmp_path / "cache")
    assert corpus.facts.corrections and corpus.validation == fixes and len(examples(corpus)) == 2
    assert examples(corpus, "replay") == examples(parent)[1:]
    french = replace(recipe, reading=FormatConfig(target_lang="fr"), replay_languages=("en", "zh"))
    assert corpus_module.prepare(french, tmp_path / "cache").replay is None


def test_the_demo_grammar_counts_correctly():
    assert [number(value) for value in (2, 12, 20, 42)] == [
        ("two", "两"),
        ("twelve", "十二"),
        ("twenty", "二十"),
        ("forty-two", "四十二"),
    ]
