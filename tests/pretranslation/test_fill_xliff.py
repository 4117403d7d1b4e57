import re

import pytest
from lxml import etree

from tests.documents import Model, marks, trados_unit, unit, version_1, version_2
from tfnmt.base.errors import UserError
from tfnmt.formats.pairs import read_pairs
from tfnmt.inference.results import Draft, Match

MARK = 'state="needs-review-translation" state-qualifier="mt-suggestion"'
QUALITY = '<alt-trans origin="tfnmt" match-quality="50">'
DRAFTED = ' conf="Draft" origin="mt" origin-system="tfnmt" percent="50"'
CLOSE = Draft("两只猫", 0.87, Match("one <cat>", "一只猫", 0.75), "close")


def without_notes(output):
    return re.sub(r"(?s)\s*<(alt-trans|mtc:matches).*?</\1>", "", output.decode())


@pytest.mark.parametrize("target", ["", "<target/>", "<target> </target>", "<target state='new'>cat</target>"])
def test_each_kind_of_untranslated_unit_is_filled_and_marked(fill, target):
    output, counts = fill("a.xlf", version_1(unit("cat", target + "<note/>")))
    assert without_notes(output) == version_1(unit("cat", f"<target {MARK}>译cat</target><note/>"))
    assert counts == {"new": 1}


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
            + f"<trans-unit id='v' xml:space='preserve'>\r\n  <source>a\r\nb</source>{target}\r\n</trans-unit>"
        )
        prolog = f"\ufeff<?xml version='1.0' encoding='{declared}'?>\r\n<!DOCTYPE xliff [<!ENTITY a '<b>'>]>"
        return (prolog + version_1(body)).encode(encoding)

    output, counts = fill("a.xlf", document(""))
    target = "<target>译a\r\nb</target>"
    assert output == document(f"\r\n  {target.replace('>', f' {MARK}>', 1)}\r\n  {QUALITY}{target}</alt-trans>")
    assert counts == {"new": 1, "translated": 2, "fuzzy": 1, "locked": 1, "blank": 1}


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
    assert counts == {"unsafe": 1}


def test_version_2_is_filled_and_then_not_trained_on(fill, write):
    body = '<segment state="initial"><source>a <ph id="1"/></source></segment>'
    output, _ = fill("a.xlf", version_2(body, 'srcLang="en"'))
    assert without_notes(output) == version_2(
        '<segment state="translated" id="s1" subState="tfnmt:needs-review">'
        '<source>a <ph id="1"/></source><target>译a <ph id="1"/></target></segment>'
    )
    with pytest.raises(UserError, match="fuzzy: 1"):
        read_pairs([write("b.xlf", output)])


def test_a_namespace_prefix_and_a_narrow_encoding_are_kept(fill):
    document = re.sub(r"<(/?)", r"<\1x:", version_1(unit("é"))).replace("xmlns=", "xmlns:x=")
    output, _ = fill("a.xlf", f"<?xml version='1.0' encoding='ISO-8859-1'?>{document}".encode("latin-1"))
    assert etree.fromstring(output).findtext(".//{urn:oasis:names:tc:xliff:document:1.2}target") == "译é"


def test_other_languages_are_refused_naming_both(fill):
    with pytest.raises(UserError, match=r"from en into zh-CN.*from en into de"):
        fill("a.xlf", version_1(unit("cat")), target_lang="de")


def test_a_public_file_changes_only_in_its_targets(fill, shared_data):
    original = (shared_data / "formats/focus-ios.zh-CN.xliff").read_text(encoding="utf-8")
    targets = re.compile(r"\s*<target.*?</target>", re.DOTALL)
    output, counts = fill("a.xliff", targets.sub("", original))
    assert counts == {"new": 258}
    assert targets.sub("", without_notes(output)) == targets.sub("", original)


def test_each_trados_segment_is_translated_alone_by_its_own_state_and_lock(fill):
    done, locked, draft = (
        ("A.", "甲。", ' conf="Translated"'),
        ("C;", "", ' locked="true"'),
        ("E.", "戊", ' conf="Draft"'),
    )
    model, original = Model(), version_1(trados_unit(done, ("b:", "", ""), locked, ("d", "d", ""), draft))
    output, counts = fill("a.sdlxliff", original, model)
    assert model.texts == ["d", "b:"]
    assert output.decode() == version_1(
        trados_unit(done, ("b:", "译b:", DRAFTED), locked, ("d", "译d", DRAFTED), draft)
    )
    assert counts == {"new": 2, "translated": 1, "locked": 1, "fuzzy": 1}
    assert fill("a.sdlxliff", original, replace_fuzzy=True)[1] == {"new": 3, "translated": 1, "locked": 1}


@pytest.mark.parametrize("target", ["", "<target/>", '<target><g id=\'1\'><mrk mtype="seg" mid="1"/></g></target>'])
def test_a_target_that_lacks_marks_gets_those_of_the_source(fill, target):
    segmented = f"<seg-source><g id='1'>{marks('A.', 'B.', 'C.')}</g></seg-source>"
    output, counts = fill(
        "a.xlf", version_1(unit("A. B. C.", segmented + target)), lambda text: "" if text == "B." else "译"
    )
    expected = f"{segmented}<target {MARK}><g id='1'>{marks('译', '', '译')}</g></target>"
    assert without_notes(output) == version_1(unit("A. B. C.", expected))
    assert counts == {"new": 2, "unsafe": 1}


def test_redoing_our_draft_spares_a_person_s_sentence_in_the_same_unit(fill):
    rest = f"<seg-source>{marks('A.', 'B.')}</seg-source><target>{marks('甲。', '')}</target>"
    output, _ = fill("a.xlf", version_1(unit("A. B.", rest)))
    assert fill("a.xlf", output, replace_fuzzy=True) == (output, {"new": 1, "translated": 1})


def test_memoq_s_status_and_lock_are_heeded_and_written(fill):
    locked = unit("dog", "<target/>", " mq:status='NotStarted' mq:locked='locked'")
    output, counts = fill("a.mqxliff", version_1(unit("cat", "<target/>", " mq:status='NotStarted'") + locked))
    drafted = unit("cat", "<target>译cat</target>", ' mq:status="MachineTranslated" mq:percent="50"')
    assert (output.decode(), counts) == (version_1(drafted + locked), {"new": 1, "locked": 1})


def test_a_wrapped_source_is_one_sentence(fill):
    model = Model()
    fill("a.xlf", version_1(unit("\n      A cat is\n      on the mat.\n    ")), model)
    assert model.texts == ["A cat is on the mat."]


def test_angular_s_pairs_reach_the_model_as_pairs_and_may_change_places(fill):
    first, second = "<x id='START_LINK'/>a<x id='CLOSE_LINK'/>", "<x id='START_LINK_1'/>b<x id='CLOSE_LINK'/>"
    model = Model(lambda text: " ".join(reversed(text.split())))
    output, _ = fill("a.xlf", version_1(unit(f"{first} <x id='PH'/> {second}")), model)
    assert model.texts == ["<g1>a</g1> <x2/> <g3>b</g3>"]
    assert f"{MARK}>{second} <x id='PH'/> {first}</target>" in output.decode()


def test_half_a_pair_stands_alone(fill):
    model = Model()
    fill("a.xlf", version_1(unit("<bpt id='1'>[</bpt>a <x id='CLOSE_LINK'/>")), model)
    assert model.texts == ["<x1/>a <x2/>"]


def test_elements_that_would_cross_are_never_written(fill):
    original = version_1(unit("<g id='1'>a</g><g id='2'>b</g>"))
    crossed = Draft("<g1>甲<g2></g1>乙</g2>", 1.0, None, "known")
    assert fill("a.xlf", original, lambda text: crossed) == (original.encode(), {"unsafe": 1})


@pytest.mark.parametrize(
    ("attributes", "sources", "asked", "targets"),
    [
        ("", ['a <sm id="m" translate="no"/>b<em startRef="m"/> c'], ["a <x1/> c"], ["A b C"]),
        ("", ['a <sm id="m" translate="no"/>b', "c", 'd<em startRef="m"/> e'], ["a <x1/>", "<x1/> e"], ["A b", "d E"]),
        (' translate="no"', ['a <mrk id="m" translate="yes">b</mrk> c', "d"], ["<x1/>b<x2/>"], ["a B c"]),
    ],
)
def test_annotations_say_what_is_translated(fill, attributes, sources, asked, targets):
    body = "".join(f"<segment><source>{source}</source></segment>" for source in sources)
    model = Model(lambda text: re.sub("[a-e]", lambda letter: letter[0].upper(), text))
    output, _ = fill("a.xlf", version_2(body, attributes=attributes), model)
    assert sorted(model.texts) == sorted(asked)
    assert [
        "".join(found.itertext()) for found in etree.fromstring(output).iterfind(".//{*}segment/{*}target")
    ] == targets


@pytest.mark.parametrize(
    "original",
    [
        version_1(unit("cat", "<target state='final'/>")),
        version_2('<segment state="final"><source>cat</source><target/></segment>'),
    ],
)
def test_an_empty_target_that_is_final_stays_empty(fill, original):
    assert fill("a.xlf", original, replace_fuzzy=True) == (original.encode(), {"translated": 1})


def test_version_1_gives_confidence_and_the_closest_entry_as_alternatives(fill):
    output, _ = fill("a.xlf", version_1(unit("two cats", "<note/>")), lambda text: CLOSE)
    (written,) = etree.fromstring(output).iterfind(".//{*}trans-unit")
    assert [etree.QName(child).localname for child in written] == ["source", "target", "alt-trans", "alt-trans", "note"]
    assert [(child.get("match-quality"), list(child.itertext())) for child in written[2:4]] == [
        ("87", ["两只猫"]),
        ("75", ["one <cat>", "一只猫"]),
    ]
    assert fill("a.xlf", output, lambda text: CLOSE, replace_fuzzy=True) == (output, {"close": 1})


def test_version_2_gives_them_as_candidates_that_refer_to_the_segment(fill):
    output, _ = fill(
        "a.xlf",
        version_2('<notes><note id="s1"/></notes><segment><source>two cats</source></segment>'),
        lambda text: CLOSE,
    )
    matches, _, segment = etree.fromstring(output).find(".//{*}unit")
    assert matches.tag == "{urn:oasis:names:tc:xliff:matches:2.0}matches" and segment.get("id") == "s2"
    assert [(match.get("ref"), match.get("matchQuality"), match.get("similarity")) for match in matches] == [
        ("#s2", "87", None),
        ("#s2", None, "75"),
    ]
    assert fill("a.xlf", output, lambda text: CLOSE, replace_fuzzy=True) == (output, {"close": 1})
