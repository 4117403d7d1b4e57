import pytest
import tensorflow as tf

from tests.text.corpora import CHINESE, read, shown, vocabulary_of, written
from tfnmt.config.search import SearchConfig
from tfnmt.text.pipeline import Pipeline


@pytest.fixture(scope="module")
def into_chinese():
    return Pipeline(vocabulary_of(CHINESE, "en", "zh"), SearchConfig())


@pytest.mark.parametrize(
    "text", ["The Dog Is Red.", "THE DOG IS RED.", "the dog is red.", "The &dog is red.", "The dog is r&ed."]
)
def test_the_model_reads_the_same_words_in_any_form(pipeline, text):
    assert read(pipeline, text) == (["the dog is red."], [])


@pytest.mark.parametrize(
    ("text", "model", "finished"),
    [
        ("Red dog:", "roter Hund.", "Roter Hund:"),
        ("Loading...", "laden", "Laden …"),
        ("The dog runs!", "der Hund rennt", "Der Hund rennt!"),
        ("The dog runs?!", "der Hund rennt", "Der Hund rennt?!"),
        ("The dog runs", "der Hund rennt.", "Der Hund rennt"),
        ("red", "rot", "rot"),
        ("Wagtail is red", "rot ist ①", "Rot ist Wagtail"),
        ('The man told "run."', "der Mann sagte „lauf“.", "Der Mann sagte „lauf“."),
        ("DOG", "Hund", "HUND"),
        ("SAVE %(name)s", "① größer", "%(name)s GRÖSSER"),
        ("WARNING: the dog is NOT on TV", "⌈ Warnung⌉: der Hund ist⌈ nicht⌉ da", "WARNUNG: der Hund ist NICHT da"),
        ("&Save", "speichern", "&Speichern"),
        ("Save the &file...", "Daten auf Festplatte", "Daten auf &Festplatte …"),
        ("E_xit", "beenden", "_Beenden"),
        ("Wa&ter", "Seewetter", "Seewe&tter"),
        ("&Open %(s)s", "① öffnen", "%(s)s &öffnen"),
        ("Exit & save", "beenden & speichern", "Beenden & speichern"),
        (r"You\'re red", "geht's", r"Geht\'s"),
    ],
)
def test_the_form_is_put_back(pipeline, text, model, finished):
    assert written(pipeline, text, model) == finished


@pytest.mark.parametrize(
    ("text", "finished"),
    [("Save.", "保存。"), ("Save!", "保存！"), ("Save::", "保存："), ("Save", "保存"), ("Sa&ve...", "保存(&V)...")],
)
def test_chinese_has_its_own_punctuation_and_keys(into_chinese, text, finished):
    assert written(into_chinese, text, "保存") == finished


def test_only_numbers_keep_a_space_between_chinese_sentences(into_chinese):
    assert written(into_chinese, "The dog runs. The dog runs.", "狗在跑", "狗在跑") == "狗在跑。狗在跑。"
    assert written(into_chinese, "2016. 2017! 2018") == "2016. 2017! 2018"


def test_training_takes_the_same_form_off_the_target(pipeline):
    pair = ["&Save the file...", "THE DOG"], ["Die Datei &speichern …", "DER HUND"]
    assert shown(pipeline, pipeline.encode_pairs(*map(tf.constant, pair))[1]) == ["die Datei speichern", "der hund"]


def test_a_language_that_capitalises_nouns_is_read_with_its_case():
    pairs = [("Der Hund sieht die Katze im kleinen Garten.", "The dog sees the cat in the garden.")] * 40
    pipeline = Pipeline(vocabulary_of(pairs, "de", "en"), SearchConfig())
    assert read(pipeline, "Der Hund sieht die Karte.") == (["Der Hund sieht die Karte."], [])
    assert read(pipeline, "DER HUND SIEHT DIE KATZE.")[0] == ["Der Hund sieht die Katze."]


def test_digits_and_syntax_are_restricted_unless_the_corpus_translates_a_word_so(into_chinese):
    vocabulary = into_chinese.vocabulary
    restricted = {piece for piece, flag in zip(vocabulary.pieces, vocabulary.restricted, strict=True) if flag}
    assert {"<0x37>", "<0x7B>", "<0x25>"} <= restricted and "狗" not in restricted

    def licensed(text):
        tokens = vocabulary.licensed[into_chinese.read(tf.constant([text])).source.values.numpy()]
        return "".join(vocabulary.pieces[token] for token in tokens.ravel() if token)

    assert "5" in licensed("It is in May") and not licensed("The man has a cat.")
