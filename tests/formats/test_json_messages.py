import pytest

from tfnmt.base.errors import UserError
from tfnmt.formats.names import label_of
from tfnmt.formats.pairs import PairReader, read_pairs


def test_two_files_are_matched_by_key(write):
    source = write("en.json", '\ufeff{"menu": {"quit": "Quit", "new": "New"}, "days": ["Mon"], "size": 3, "x": "X"}')
    target = write("de.json", '{"days": ["Mo"],\n"old": "Alt", "menu.quit": "Beenden", "menu": {"new": ""}}')
    reader = PairReader([source, target])
    assert [record[:3] for record in reader.records()] == [("Quit", "Beenden", "menu.quit"), ("Mon", "Mo", "days.0")]
    assert (reader.source_lang, reader.target_lang) == ("en", "de")
    assert reader.dropped == {"untranslated": 2, "obsolete": 1}


def test_notes_for_translators_are_not_messages(write):
    file = '{{"@metadata": {{"by": "A"}}, "quit": {{"message": "{}", "description": "A button"}}}}'.format
    assert read_pairs([write("en.json", file("Quit")), write("de.json", file("Ende"))]) == [("Quit", "Ende")]


def test_a_description_among_ordinary_messages_is_one(write):
    file = '{"ok": "OK", "error": {"message": "Lost", "description": "Try again"}}'
    assert len(read_pairs([write("en.json", file), write("de.json", file)])) == 3


def test_json_lines_may_still_be_named_json(write):
    paths = [write(name, '{"en": "a", "de": "A"}\r\n\r\n{"en": "b", "de": "B"}\n') for name in ("a.json", "b.json")]
    assert read_pairs(paths) == [("a", "A"), ("b", "B")] * 2


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"en.json": '{"a": "A", "b": "B"}'}, "no partner"),
        ({"a.json": '[{"en": "a", "de": "A"}]'}, r"\.jsonl"),
        ({"en.json": '{"a": "A",}', "de.json": "{}"}, "not valid JSON.*line 1"),
        ({"en.json": '{"a": "\\ud83d"}', "de.json": "{}"}, "not valid JSON"),
        ({"en.json": '{"a":' * 100_000, "de.json": "{}"}, "not valid JSON"),
        ({"en.json": '{"a": "A"}', "de.json": '{"b": "B"}'}, "untranslated: 1, obsolete: 1"),
    ],
)
def test_unusable_files_are_refused_with_the_cause(write, files, cause):
    with pytest.raises(UserError, match=cause):
        read_pairs([write(name, text) for name, text in files.items()])


@pytest.mark.parametrize(
    ("name", "language"),
    [
        ("de.json", "de"),
        ("app_zh_TW.json", "zh-TW"),
        ("app.pt-BR.json.gz", "pt-BR"),
        ("locales/fr/how-to.json", "fr"),
        ("mt/en.json", "en"),
        ("messages.json", None),
        ("new.json", None),
    ],
)
def test_a_path_names_its_language(write, name, language):
    label = label_of(write(name, ""))
    assert (label and label.language) == language
