import pytest

from tests.documents import catalogue
from tfnmt.base.errors import UserError
from tfnmt.formats.pairs import PairReader, expand_folders, read_pairs

EN_DE = {"source_lang": "en", "target_lang": "de"}


def colour(language, translation):
    return catalogue(f'msgid "The color red"\nmsgstr "{translation}"\n', language)


@pytest.fixture
def tree(write, tmp_path):
    """A project's locales, with all that lies about in one."""
    files = {
        "locale/app.pot": colour("", ""),
        "locale/de/LC_MESSAGES/app.po": colour("de", "Rot"),
        "locale/de/LC_MESSAGES/app.mo": b"\xde\x12\x04\x95",
        "locale/de/LC_MESSAGES/empty.po": catalogue("", "de"),
        "locale/de/LC_MESSAGES/new.po": colour("de", ""),
        "locale/de_CH/LC_MESSAGES/app.po": colour("de_CH", "Rood"),
        "locale/en/LC_MESSAGES/app.po": colour("en", ""),
        "locale/en_GB/LC_MESSAGES/app.po": colour("en_GB", "The colour red"),
        "locale/fr/LC_MESSAGES/app.po": colour("", "Rouge"),
        "locale/zh_Hans/LC_MESSAGES/app.po": colour("zh_Hans", "红"),
        "locale/zh_Hant/LC_MESSAGES/app.po": colour("zh_Hant", "紅"),
        "web/en/menu.json": '{"quit": "Quit"}',
        "web/de/menu.json": '{"quit": "Beenden"}',
        "web/fr/menu.json": '{"quit": "Quitter"}',
        "package.json": '{\n"name": "app",\n"license": "MIT"\n}',
        "README.md": "# App",
        "notes.txt": "a\tb",
        ".git/stray.csv": "a,b",
    }
    for name, content in files.items():
        write(name, content)
    return tmp_path


def test_a_folder_stands_for_its_files_of_known_formats_in_sorted_order(write, tmp_path):
    names = ["a/z.tmx.gz", "b.csv", "c.de", "c.en", "d/e/f.po"]
    for name in ["lone.en", "x.mo", ".hidden.csv", "node_modules/g.json", *reversed(names)]:
        write(name, "")
    assert expand_folders(["given.txt", tmp_path]) == [
        type(tmp_path)("given.txt"),
        *(tmp_path / name for name in names),
    ]


@pytest.mark.parametrize(
    ("source", "target", "pairs"),
    [
        ("en", "de", [("The color red", "Rot"), ("Quit", "Beenden")]),
        ("de", "en", [("Rot", "The color red"), ("Beenden", "Quit")]),
        ("en", "de-CH", [("The color red", "Rood"), ("Quit", "Beenden")]),
        ("en", "fr", [("The color red", "Rouge"), ("Quit", "Quitter")]),
        ("en", "zh", [("The color red", "红")]),
        ("en", "zh-TW", [("The color red", "紅")]),
    ],
)
def test_a_tree_gives_only_the_languages_asked_for(tree, source, target, pairs):
    assert read_pairs([tree], source_lang=source, target_lang=target) == pairs


def test_what_is_left_out_is_said_once(tree, caplog):
    reader = PairReader([tree], **EN_DE)
    assert list(reader) == list(reader)
    assert tree / "locale/fr/LC_MESSAGES/app.po" in reader.passed_over
    assert caplog.text.count("not translate from en into de") == 1


@pytest.mark.parametrize(
    ("folder", "languages", "cause"),
    [
        ("locale", {}, "into fr, not into de.*--target-lang"),
        ("web", {}, "which of.*is the source.*--source-lang"),
        ("web", {"source_lang": "en"}, "de, fr.*--target-lang"),
        ("locale", {"target_lang": "ja"}, "No sentence pairs.*not translate into ja"),
        ("web/en", EN_DE, "No sentence pairs.*no twin"),
    ],
)
def test_a_tree_s_languages_are_never_guessed(tree, folder, languages, cause):
    with pytest.raises(UserError, match=cause):
        read_pairs([tree / folder], **languages)


def test_a_named_file_in_another_language_is_still_refused(tree):
    with pytest.raises(UserError, match="into zh-Hans, not"):
        read_pairs([tree / "web", tree / "locale/zh_Hans/LC_MESSAGES/app.po"], **EN_DE)


def test_folders_and_files_are_read_in_the_order_given(write, tmp_path):
    for name, text in {"text/a.de": "A", "text/a.en": "a", "text/b.de": "B", "text/b.en": "b"}.items():
        write(name, text)
    pairs = read_pairs([tmp_path / "text", write("fixes.csv", "a,Ä")], source_lang="en")
    assert pairs == [("a", "A"), ("b", "B"), ("a", "Ä")]
