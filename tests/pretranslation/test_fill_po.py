import re

import polib
import pytest

from tests.documents import Model, catalogue, check_with_msgfmt
from tfnmt.base.errors import UserError
from tfnmt.inference.results import Draft, Match

RUSSIAN = "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2);"
GERMAN = "nplurals=2; plural=(n != 1);"
PLURAL = '#, c-format\nmsgid "{}"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
MERGED = '#: a.c:1\n#, fuzzy\n#| msgid "cat"\nmsgid "cats"\nmsgstr "猫"\n'
NOTE = "#. tfnmt: new, confidence 0.50\n"


def last_translation(output):
    entry = polib.pofile(output.decode())[-1]
    return list(entry.msgstr_plural.values()) or [entry.msgstr]


@pytest.mark.parametrize(("bom", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_only_untranslated_entries_change(fill, bom, newline):
    def document(*changes):
        body = (
            '# note\n{}#: a.c:1\n{}#| msgid "kat"\nmsgid "cat"\nmsgstr {}\n\n\n'
            '{}#,{} c-format\nmsgid "%s\\n"\nmsgstr {}\n'
            '#, fuzzy\nmsgid   "dog"\nmsgstr ""\n"猫"\n\n#~ msgid "old"\n#~ msgstr ""'
        )
        return (bom + catalogue(body.format(*changes))).replace("\n", newline)

    output, counts = fill("a.po", document("", "", '""\n""', "", "", '""'))
    assert output.decode() == document(NOTE, "#, fuzzy\n", '"译cat"', NOTE, " fuzzy,", '"译%s\\n"')
    assert counts == {"new": 2, "fuzzy": 1}


@pytest.mark.parametrize(
    ("language", "rule", "singular", "expected"),
    [
        ("zh", "nplurals=1; plural=0;", "One file", ["%d files"]),
        ("de", "nplurals=2; plural=(n != 1);", "One file", ["One file", "%d files"]),
        ("ru", RUSSIAN, "%d file", ["%d file", "%d files", "%d files"]),
        ("ru", RUSSIAN, "One file", ["%d files"] * 3),
    ],
)
def test_every_plural_form_is_filled(fill, language, rule, singular, expected):
    output, _ = fill("a.po", catalogue(PLURAL.format(singular), language, rule), str, target_lang=language)
    assert last_translation(output) == expected
    check_with_msgfmt(output)


@pytest.mark.parametrize("header", ["", catalogue("", "", "nplurals=INTEGER; plural=EXPRESSION;", "CHARSET")])
def test_a_template_gets_the_header_that_its_translations_need(fill, header):
    output, _ = fill("a.pot", header + PLURAL.format("One file"))
    assert polib.pofile(output.decode()).metadata == {
        "Language": "zh",
        "Content-Type": "text/plain; charset=UTF-8",
        "Plural-Forms": "nplurals=1; plural=0;",
    }
    assert last_translation(output) == ["译%d files"]
    check_with_msgfmt(output)


@pytest.mark.parametrize(("prefix", "charset"), [("ü", "ISO-8859-1"), ("译", "UTF-8")])
def test_a_charset_is_kept_unless_it_cannot_hold_the_translation(fill, prefix, charset):
    original = catalogue('msgid "é"\nmsgstr ""\n', charset="ISO-8859-1").encode("latin-1")
    output, _ = fill("a.po", original, lambda text: prefix + text)
    assert f"charset={charset}".encode() in output
    assert output.endswith(f'msgid "é"\nmsgstr "{prefix}é"\n'.encode(charset))


def swap_directives(text):
    return " ".join(reversed(text.split())) if "<x" not in text else text


@pytest.mark.parametrize(
    ("flag", "source", "change", "expected"),
    [
        ("c", "%s has %d", swap_directives, "%s has %d"),
        ("c", "%1$s has %2$d", swap_directives, "%2$d has %1$s"),
        ("python", "%(a)s has %(b)d", swap_directives, "%(b)d has %(a)s"),
        ("python-brace", "{} has {:d}", swap_directives, "{} has {:d}"),
        ("c", "%d sure", lambda text: text + " 100% so", "%d sure 100%% so"),
        ("java", "the {0}", lambda text: text.replace("the ", "l'"), "l''{0}"),
        ("php", "%1$s has %2$'*10s", lambda text: text.replace("'*10s", " ' * 10 s"), "%1$s has %2$'*10s"),
        ("php", "%'x5d left", lambda text: text.replace("x5d", "y"), "%'x5d left"),
        ("boost", "%1% has %|2$5d|", lambda text: text.replace("$5d", " $ 5 d"), "%1% has %|2$5d|"),
        ("c", "%<PRIu64> bytes", lambda text: text.replace("bytes", "字节"), "%<PRIu64> 字节"),
        ("qt", "%1 of %2", lambda text: "%2个中的%1个", "%2个中的%1个"),
        ("c", "%s\\n", str.strip, "%s\n"),
        ("sh", "in $HOME", lambda text: text.replace("HOME", "HEIM"), "in $HOME"),
        ("no-c", "50% off", lambda text: "50% Rabatt", "50% Rabatt"),
        ("no-c", "a ⟦b⟧", lambda text: re.sub("[⟦⟧]", "", text), "a ⟦b⟧"),
    ],
)
def test_format_strings_stay_valid(fill, flag, source, change, expected):
    output, _ = fill("a.po", catalogue(f'#, {flag}-format\nmsgid "{source}"\nmsgstr ""\n'), change)
    assert last_translation(output) == [expected]
    check_with_msgfmt(output)


@pytest.mark.parametrize("source", ["%d files", r"\033[1mbold"])
def test_an_entry_that_would_break_is_left(fill, source):
    original = catalogue(f'#, c-format\nmsgid "{source}"\nmsgstr ""\n')
    output, counts = fill("a.po", original, lambda text: "文件")
    assert output.decode() == original
    assert counts == {"unsafe": 1}


def test_fuzzy_entries_are_counted_apart_and_replaced_on_request(fill):
    original = catalogue(MERGED + '\nmsgid "dog"\nmsgstr "狗"\n')
    assert fill("a.po", original) == (original.encode(), {"fuzzy": 1, "translated": 1})
    output, counts = fill("a.po", original, replace_fuzzy=True)
    assert output.decode() == catalogue(
        f'{NOTE}#: a.c:1\n#, fuzzy\nmsgid "cats"\nmsgstr "译cats"\n\nmsgid "dog"\nmsgstr "狗"\n'
    )
    assert counts == {"new": 1, "translated": 1}
    assert fill("a.po", output, replace_fuzzy=True)[0] == output  # the notes do not pile up


def test_a_doubtful_draft_changes_nothing(fill):
    original = catalogue(MERGED + '\nmsgid "dog"\nmsgstr ""\n')
    assert fill("a.po", original, replace_fuzzy=True, min_confidence=0.51) == (original.encode(), {"doubtful": 2})
    assert fill("a.po", original, replace_fuzzy=True, min_confidence=0.5)[1] == {"new": 2}


def test_the_reviewer_sees_the_closest_entry_and_it_stays_a_comment(fill):
    draft = Draft("两只猫", 0.8, Match('one cat\nmsgid "x"', "一只猫", 0.75), "close")
    output, counts = fill("a.po", catalogue('msgid "two cats"\nmsgstr ""\n'), lambda text: draft)
    (entry,) = polib.pofile(output.decode())
    assert entry.comment.splitlines() == [
        "tfnmt: close, confidence 0.80",
        'tfnmt: closest entry, similarity 0.75: one cat msgid "x"',
        "tfnmt: its translation: 一只猫",
    ]
    assert counts == {"close": 1}
    check_with_msgfmt(output)


def test_the_model_is_told_each_context_and_form(fill):
    model = Model()
    body = 'msgctxt "disk"\n' + PLURAL.format("A file").partition("\n")[2]
    fill("a.po", catalogue(body, "de", GERMAN), model, target_lang="de")
    assert sorted(model.asked) == [("%d files", "disk", 1), ("A file", "disk", 0)]


@pytest.mark.parametrize(
    ("flag", "sources", "approved", "outcome"),
    [
        ("c", ["%s has %d"], ["%2$d bei %1$s"], "known"),
        ("python", ["%(n)s file", "%(n)s files"], ["Eine Datei", "%(n)s Dateien"], "known"),
        ("python", ["One file", "%(n)s files"], ["%(n)s Datei", "%(n)s Dateien"], "known"),
        ("no-c", ["<b>Save</b> &as"], ["Speichern unter"], "known"),
        ("python", ["%(n)s files"], ["Dateien"], "close"),  # the memory's is broken, so the model is asked
    ],
)
def test_an_approved_translation_may_differ_as_far_as_msgfmt_allows(fill, flag, sources, approved, outcome):
    memory = {source: Draft(target, 1.0, None, "known") for source, target in zip(sources, approved, strict=True)}
    rest = f'msgid_plural "{sources[1]}"\nmsgstr[0] ""\nmsgstr[1] ""' if sources[1:] else 'msgstr ""'
    original = catalogue(f'#, {flag}-format\nmsgid "{sources[0]}"\n{rest}\n', "de", GERMAN)
    output, counts = fill("a.po", original, lambda text: memory.get(text, text), target_lang="de")
    assert counts == {outcome: 1}
    assert last_translation(output) == (approved if outcome == "known" else sources)
    check_with_msgfmt(output)


def test_other_languages_are_refused_naming_both(fill):
    with pytest.raises(UserError, match=r"into zh-CN.*from en into de"):
        fill("a.po", catalogue('msgid "a"\nmsgstr ""\n'), target_lang="de")


def test_a_public_catalogue_is_refilled_and_passes_msgfmt(fill, shared_data):
    store = polib.pofile(str(shared_data / "formats/python-zh_CN-controlflow.po"))
    for entry in store:
        entry.msgstr = ""
    output, counts = fill("a.po", str(store))
    assert counts == {"new": 223}
    assert all(
        entry.fuzzy and entry.msgstr == f"译{entry.msgid}"
        for entry in polib.pofile(output.decode())
        if not entry.obsolete
    )
    check_with_msgfmt(output)
