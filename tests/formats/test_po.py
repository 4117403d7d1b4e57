import re
import shutil
import subprocess

import pytest
from translate.storage.pypo import pofile

from tfnmt.base.errors import UserError
from tfnmt.formats.pairs import PairReader, read_pairs
from tfnmt.formats.po import forms

RUSSIAN = "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2);"
PLURAL = '#, c-format\nmsgid "{}"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'


def catalogue(body, language="zh_CN", plurals="nplurals=1; plural=0;", charset="UTF-8"):
    return (
        f'msgid ""\nmsgstr ""\n"Language: {language}\\n"\n"Content-Type: text/plain; charset={charset}\\n"\n'
        f'"Plural-Forms: {plurals}\\n"\n\n{body}'
    )


def last_translation(output):
    return forms(pofile(output).units[-1].target)


def check_with_msgfmt(output):
    if not shutil.which("msgfmt"):
        pytest.skip("msgfmt is not installed")
    result = subprocess.run(["msgfmt", "--check", "--use-fuzzy", "-o", "-", "-"], input=output, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()


def test_only_finished_entries_are_pairs(write):
    body = (
        'msgctxt "animal"\nmsgid ""\n"a \\"cat"\n"\\""\nmsgstr "猫"\n\n'
        '#, fuzzy\nmsgid "dog"\nmsgstr "猫"\n\nmsgid "owl"\nmsgstr ""\n\n'
        'msgid "a fox"\nmsgid_plural "%d foxes"\nmsgstr[0] "%d 只狐狸"\n\n#~ msgid "old"\n#~ msgstr "旧"\n'
    )
    reader = PairReader([write("a.po.gz", catalogue(body, charset="GBK").encode("gbk"))])
    assert list(reader) == [('a "cat"', "猫"), ("%d foxes", "%d 只狐狸")]
    assert reader.dropped == {"fuzzy": 1, "untranslated": 1, "obsolete": 1}
    assert (reader.source_lang, reader.target_lang) == (None, "zh-CN")


def test_plural_forms_pair_with_their_number_in_either_direction(write):
    body = 'msgid "cat"\nmsgid_plural "cats"\nmsgstr[0] "Katze"\nmsgstr[1] "Katzen"\n'
    path = write("a.po", catalogue(body, "de", "nplurals=2; plural=n != 1;"))
    assert read_pairs([path], source_lang="de") == [("Katze", "cat"), ("Katzen", "cats")]


@pytest.mark.parametrize(("bom", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_only_untranslated_entries_change(fill, bom, newline):
    def document(*changes):
        body = (
            '# note\n#: a.c:1\n{}#| msgid "kat"\nmsgid "cat"\nmsgstr {}\n\n\n'
            '#,{} c-format\nmsgid "%s\\n"\nmsgstr {}\n'
            '#, fuzzy\nmsgid   "dog"\nmsgstr ""\n"猫"\n\n#~ msgid "old"\n#~ msgstr ""'
        )
        return (bom + catalogue(body.format(*changes))).replace("\n", newline)

    output, counts = fill("a.po", document("", '""\n""', "", '""'))
    assert output.decode() == document("#, fuzzy\n", '"译cat"', " fuzzy,", '"译%s\\n"')
    assert counts == {"filled": 2, "already translated": 1}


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
    output, _ = fill("a.po", catalogue(PLURAL.format(singular), language, rule), str, ("en", language))
    assert last_translation(output) == expected
    check_with_msgfmt(output)


@pytest.mark.parametrize("header", ["", catalogue("", "", "nplurals=INTEGER; plural=EXPRESSION;", "CHARSET")])
def test_a_template_gets_the_header_that_its_translations_need(fill, header):
    output, _ = fill("a.pot", header + PLURAL.format("One file"))
    assert pofile(output).parseheader() == {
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
    assert counts == {"left because its placeholders or escapes could not be kept": 1}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (catalogue('msgid "a"\nmsgstr ""\n'), "into zh-CN.*from en into de"),
        (catalogue('msgid "a\nmsgstr ""\n'), "line 7"),
        (catalogue('#: a.c\nmsgid "a"\n'), "line 7.*no msgstr"),
        (catalogue('msgid "é"\nmsgstr ""\n').encode("cp1252"), "line 7.*UTF-8"),
        (catalogue('#: a.c\nmsgid "a"\nmsgid_plural "b"\nmsgstr[0 ""\n'), "line 10"),
        (catalogue("", charset="klingon"), "unknown charset"),
        ('# note\rmsgid "a"\rmsgstr ""\r', "lone CR"),
    ],
)
def test_an_unusable_file_is_refused_with_the_cause(fill, content, cause):
    with pytest.raises(UserError, match=cause):
        fill("a.po", content, languages=("en", "de"))


def test_a_public_catalogue_is_refilled_and_passes_msgfmt(fill, public_data):
    store = pofile((public_data / "formats/python-zh_CN-controlflow.po").read_bytes())
    for unit in store.units[1:]:
        unit.target = ""
    output, counts = fill("a.po", bytes(store))
    assert counts == {"filled": 223}
    assert all(unit.isfuzzy() and unit.target == f"译{unit.source}" for unit in pofile(output).units[1:])
    check_with_msgfmt(output)
