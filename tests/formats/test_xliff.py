import re

import pytest
from lxml import etree

from tfnmt.base.errors import UserError
from tfnmt.formats.pairs import PairReader, read_pairs

MARK = 'state="needs-review-translation" state-qualifier="mt-suggestion"'


def version_1(body, languages='source-language="en" target-language="zh-CN"'):
    return (
        "<xliff version='1.2' xmlns='urn:oasis:names:tc:xliff:document:1.2'>"
        f"<file {languages}><body>{body}</body></file></xliff>"
    )


def version_2(body, languages='srcLang="en" trgLang="zh"'):
    return (
        f'<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" {languages}>'
        f'<file id="f"><unit id="u">{body}</unit></file></xliff>'
    )


def unit(source, rest="", attributes=""):
    return f"<trans-unit id='u'{attributes}><source>{source}</source>{rest}</trans-unit>"


def test_only_finished_units_are_pairs(write):
    body = (
        unit("cat", "<target>猫</target>")
        + unit("OK", '<target state="final">OK</target>')
        + unit("dog", "<alt-trans><target>狗</target></alt-trans>")
        + unit("owl", '<target state="new">owl</target>')
        + unit("fox", f"<target {MARK}>狐</target>")
        + f'<group translate="no">{unit("id", "<target>id</target>")}</group>'
    )
    reader = PairReader([write("a.xlf", version_1(body))], source_lang="zh")
    assert list(reader) == [("猫", "cat"), ("OK", "OK")]
    assert reader.dropped == {"untranslated": 2, "fuzzy": 1, "not to be translated": 1}


def test_marked_sentences_are_pairs_of_their_own(write):
    marks = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'
    rest = f"<seg-source>{marks.format('A.', 'B.')}</seg-source><target>{marks.format('', '乙。')}</target>"
    assert read_pairs([write("a.sdlxliff", version_1(unit("A. B.", rest)))]) == [("B.", "乙。")]


def test_version_2_inline_elements_correspond_by_id(write):
    body = (
        '<segment><source><pc id="a">a</pc><ph id="b"/><sc id="c"/>b<ec startRef="c"/></source>'
        '<target><sc id="c"/>乙<ec startRef="c"/><ph id="b"/><pc id="a">甲</pc></target></segment>'
    )
    assert read_pairs([write("a.xlf", version_2(body))]) == [
        ("<g1>a</g1><x2/><g3>b</g3>", "<g3>乙</g3><x2/><g1>甲</g1>")
    ]


@pytest.mark.parametrize("target", ["", "<target/>", "<target> </target>", "<target state='new'>cat</target>"])
def test_each_kind_of_untranslated_unit_is_filled_and_marked(fill, target):
    output, counts = fill("a.xlf", version_1(unit("cat", target + "<note/>")))
    assert output.decode() == version_1(unit("cat", f"<target {MARK}>译cat</target><note/>"))
    assert counts == {"filled": 1}


@pytest.mark.parametrize(
    ("declared", "encoding"), [("UTF-8", "utf-8"), ("UTF-16", "utf-16-le"), ("UTF-16", "utf-16-be")]
)
def test_all_else_stays_byte_for_byte(fill, declared, encoding):
    def document(target):
        body = (
            "<!-- <trans-unit> isn't here -->\r\n"
            + unit("<![CDATA[<b>]]>&#160;", "<target>旧</target><note a='>'></note>")
            + unit("OK", "<target>OK</target>")
            + unit("draft", "<target state='new'>草稿</target>")
            + unit("brand", attributes=" translate='no'")
            + unit(" ")
            + f"<trans-unit id='v'>\r\n  <source>a\r\nb</source>{target}\r\n</trans-unit>"
        )
        prolog = f"\ufeff<?xml version='1.0' encoding='{declared}'?>\r\n<!DOCTYPE xliff [<!ENTITY a '<b>'>]>"
        return (prolog + version_1(body)).encode(encoding)

    output, counts = fill("a.xlf", document(""))
    assert output == document(f"\r\n  <target {MARK}>译a\r\nb</target>")
    assert counts == {
        "filled": 1,
        "already translated": 3,
        "not to be translated": 1,
        "left because the source is blank": 1,
    }


def test_inline_elements_return_as_written_and_literal_tags_stay_text(fill):
    source = (
        "&lt;g1&gt; <g id='1'>a &amp; <x id='2'/></g><bpt id='3'>&lt;b></bpt>b<ept id='3'>&lt;/b></ept>"
        "<mrk mtype='protected'>Acme</mrk>"
    )
    seen = []
    output, _ = fill("a.xlf", version_1(unit(source)), lambda text: seen.append(text) or text)
    assert seen == ["<g1> <g2>a & <x3/></g2><g4>b</g4><x5/>"]
    assert f"<target {MARK}>{source}</target>" in output.decode()


def test_a_unit_whose_markup_is_lost_is_left(fill):
    document = version_1(unit("a <x id='1'/>"))
    output, counts = fill("a.xlf", document, lambda text: "甲")
    assert output.decode() == document
    assert counts["filled"] == 0


def test_version_2_is_filled_and_then_not_trained_on(fill, write):
    body = '<segment state="initial"><source>a <ph id="1"/></source></segment>'
    output, _ = fill("a.xlf", version_2(body, 'srcLang="en"'))
    assert output.decode() == version_2(
        '<segment state="translated" subState="tfnmt:needs-review">'
        '<source>a <ph id="1"/></source><target>译a <ph id="1"/></target></segment>'
    )
    with pytest.raises(UserError, match="fuzzy: 1"):
        read_pairs([write("b.xlf", output)])


def test_a_namespace_prefix_and_a_narrow_encoding_are_kept(fill):
    document = re.sub(r"<(/?)", r"<\1x:", version_1(unit("é"))).replace("xmlns", "xmlns:x")
    output, _ = fill("a.xlf", f"<?xml version='1.0' encoding='ISO-8859-1'?>{document}".encode("latin-1"))
    assert etree.fromstring(output).findtext(".//{urn:oasis:names:tc:xliff:document:1.2}target") == "译é"


def test_other_languages_are_refused_naming_both(fill):
    with pytest.raises(UserError, match=r"from en into zh-CN.*from en into de"):
        fill("a.xlf", version_1(unit("cat")), languages=("en", "de"))


def test_a_public_file_changes_only_in_its_targets(fill, public_data):
    original = (public_data / "formats/focus-ios.zh-CN.xliff").read_text(encoding="utf-8")
    targets = re.compile(r"\s*<target.*?</target>", re.DOTALL)
    output, counts = fill("a.xliff", targets.sub("", original))
    assert counts == {"filled": 258}
    assert targets.sub("", output.decode()) == targets.sub("", original)
