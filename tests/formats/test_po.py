import gettext
import shutil
import subprocess

import polib
import pytest

from tests.documents import catalogue
from tfnmt.base.errors import UserError
from tfnmt.formats.pairs import PairReader, read_pairs
from tfnmt.formats.plurals import usual_rule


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


def test_records_have_their_context_form_and_file(write):
    body = 'msgctxt "pet"\nmsgid "cat"\nmsgid_plural "cats"\nmsgstr[0] "Katze"\nmsgstr[1] "Katzen"\n\n'
    path = write("a.po", catalogue(body + 'msgid "cat"\nmsgstr "Kater"', "de", "nplurals=2; plural=n != 1;"))
    assert list(PairReader([path]).records()) == [
        ("cat", "Katze", "pet", 0, path),
        ("cats", "Katzen", "pet", 1, path),
        ("cat", "Kater", "", None, path),
    ]


def test_what_gettext_allows_is_read(write):
    body = (
        '#no space\n#,fuzzy\nmsgid "dog"\nmsgstr "猫"\n#, fuzzy\n#~| msgid "older"\n#~ msgid "old"\n#~ msgstr "旧"\n'
        '  msgid"a\u2028b\x0cc\\\\"\n\tmsgstr\t"甲\x85乙"\n# the end'
    )
    assert read_pairs([write("a.po", catalogue(body))]) == [("a\u2028b\x0cc\\", "甲\x85乙")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (catalogue('msgid "a\nmsgstr "A"\n'), "line 7"),
        (catalogue('#: a.c\nmsgid "a"\n'), "line 8.*no msgstr"),
        (catalogue('msgid "a"\n\n#, c-format\nmsgid "b"\nmsgstr "B"\n'), "line 7.*no msgstr"),
        (catalogue('msgid "a"\nmsgstr "A"\nmsgstr "B"\n'), "line 9"),
        (catalogue('<<<<<<< ours\nmsgid "a"\nmsgstr "A"\n'), "line 7"),
        (catalogue('msgid "é"\nmsgstr ""\n').encode("cp1252"), "line 7.*UTF-8"),
        (catalogue('#: a.c\nmsgid "a"\nmsgid_plural "b"\nmsgstr[0 ""\n'), "line 10"),
        (catalogue("", charset="klingon"), "unknown charset"),
        ('# note\rmsgid "a"\rmsgstr ""\r', "lone CR"),
        ("", "empty"),
    ],
)
def test_an_unusable_file_is_refused_with_the_cause(write, content, cause):
    with pytest.raises(UserError, match=cause):
        read_pairs([write("a.po", content)])


@pytest.mark.skipif(not shutil.which("msginit"), reason="msginit is not installed")
@pytest.mark.parametrize("language", ["pt", "pt-BR", "lv", "ga", "es", "fr", "he", "ru", "pl", "de-AT", "ja"])
def test_a_plural_rule_is_the_one_that_msginit_writes(language):
    template = catalogue('msgid "a"\nmsgid_plural "b"\nmsgstr[0] ""\nmsgstr[1] ""\n', "", "").encode()
    command = ["msginit", "--no-translator", "-i", "-", "-o", "-", "-l", language.replace("-", "_")]
    made = subprocess.run(command, input=template, capture_output=True, check=True).stdout.decode()

    def forms(rule):
        count, formula = rule.rstrip(";").split("; plural=")
        return count, list(map(gettext.c2py(formula), [*range(200), 1_000_000]))

    assert forms(usual_rule(language)) == forms(polib.pofile(made).metadata["Plural-Forms"])
