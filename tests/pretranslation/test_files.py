import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.documents import Model, catalogue, unit, version_1
from tfnmt.base.errors import UserError
from tfnmt.client.batching import as_rows
from tfnmt.formats.pairs import read_pairs
from tfnmt.inference.results import Draft
from tfnmt.pretranslation import drafting
from tfnmt.pretranslation.document import Options
from tfnmt.pretranslation.files import fill_file, fill_tree, mirrored

ENTRY = 'msgid "cat"\nmsgstr ""\n'
EN_ZH = Options(source_lang="en", target_lang="zh")


def names_under(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def test_no_output_path_means_standard_output(write, capsysbinary):
    fill_file(write("a.po", ENTRY), None, Model(str.upper), Options())
    assert capsysbinary.readouterr().out.endswith(b'#, fuzzy\nmsgid "cat"\nmsgstr "CAT"\n')


def test_a_gzipped_file_is_translated_in_place(write):
    path = write("a.po.gz", ENTRY)
    fill_file(path, path, Model(str.upper), Options())
    assert b'"CAT"' in gzip.decompress(path.read_bytes())


def test_a_failure_leaves_the_previous_output_whole(write, tmp_path):
    output = write("out.po", "previous")
    with pytest.raises(ZeroDivisionError):
        fill_file(write("a.po", ENTRY), output, Model(lambda text: 1 / 0), Options())
    assert (output.read_text(), names_under(tmp_path)) == ("previous", ["a.po", "out.po"])


@given(st.text("ab猫😀 \"'\\\n\t\u2028#&<>]", max_size=120).map(lambda text: f"({text})"))
def test_any_translation_is_read_back_as_it_was_written(tmp_path_factory, text):
    folder, model = tmp_path_factory.mktemp("written"), Model(lambda _: Draft(text, 1.0, None, "known"))
    documents = {"a.po": ENTRY, "a.xlf": version_1(unit("cat", attributes=" xml:space='preserve'"))}
    for name, content in documents.items():
        path = folder / name
        path.write_text(content)
        fill_file(path, path, model, EN_ZH)
        path.write_bytes(path.read_bytes().replace(b"#, fuzzy", b"#").replace(b"needs-review-translation", b"final"))
        assert read_pairs([path]) == [("cat", text)]


def test_an_entry_that_is_too_long_is_left_and_the_rest_are_filled(fill):
    class Limited(Model):
        def __call__(self, texts, contexts, forms):
            as_rows(texts)
            return super().__call__(texts, contexts, forms)

    assert fill("a.po", f'{ENTRY}\nmsgid "{"a" * 100_001}"\nmsgstr ""\n', Limited())[1] == {"new": 1, "too_long": 1}


@pytest.fixture
def tree(write, tmp_path):
    files = {
        "app.pot": ENTRY,
        "zh_Hans/a.po": catalogue(ENTRY + '\n#, fuzzy\nmsgid "dog"\nmsgstr "猫"\n', "zh_Hans"),
        "zh_Hans/bad.po": catalogue('msgid "cat\n', "zh_Hans"),
        "zh_Hans/deep/b.po": ENTRY,
        "zh_Hans/done.po": catalogue('msgid "owl"\nmsgstr "枭"\n', "zh_Hans"),
        "zh_Hant/a.po": catalogue(ENTRY, "zh_Hant"),
        "fr/LC_MESSAGES/a.po": ENTRY,
        "fr.xlf": version_1(unit("cat"), 'source-language="en" target-language="fr"'),
        "en.json": '{"pet": "cat"}',
        "fr.json": '{"pet": "chat"}',
        "package.json": '{"name": "app"}',
        "README.md": "# App",
    }
    for name, content in files.items():
        write(f"next/{name}", content)
    return tmp_path / "next"


def test_a_tree_is_mirrored_and_a_bad_file_spoils_no_other(tree):
    for _ in range(2):  # the drafts of the first call, though inside the tree, are not inputs of the second
        report = fill_tree(mirrored(tree, tree / "drafts"), Model(), EN_ZH)
        assert names_under(tree / "drafts") == ["en.json", "zh_Hans/a.po", "zh_Hans/deep/b.po", "zh_Hans/done.po"]
        assert ["bad.po" in str(error) for error in report.errors] == [True]
    assert str(report).splitlines()[-2:] == [
        "2 filled: 0 known, 0 close, 2 new. 2 already translated.",
        "1 left: 1 fuzzy, which --replace-fuzzy redoes.",
    ]
    assert len(report.passed_over["in other languages"]) == 4


def test_a_tree_is_filled_in_place_but_for_its_json(tree):
    before = {name: (tree / name).read_bytes() for name in names_under(tree)}
    fill_tree(mirrored(tree, tree), Model(), EN_ZH)
    changed = [name for name in names_under(tree) if (tree / name).read_bytes() != before[name]]
    assert changed == ["zh_Hans/a.po", "zh_Hans/deep/b.po"]


def test_a_repeated_text_is_asked_for_in_one_call(write, tmp_path, monkeypatch):
    monkeypatch.setattr(drafting, "WINDOW_TEXTS", 1)
    for name in "ab":
        write(f"next/{name}.po", f'{ENTRY}\nmsgid "dog"\nmsgstr ""\n\nmsgctxt "{name}"\n{ENTRY}')
    calls = []
    fill_tree(
        mirrored(tmp_path / "next", tmp_path / "out"), lambda *asked: calls.append(asked[:2]) or Model()(*asked), EN_ZH
    )
    assert calls == [(["cat"] * 3, ["", "a", "b"]), (["dog"], [""])]


def test_a_model_with_no_languages_does_not_fill_several(tree, tmp_path):
    with pytest.raises(UserError, match=r"fr, zh-Hans, zh-Hant.*--target-lang"):
        fill_tree(mirrored(tree, tmp_path / "out"), Model(), Options())
