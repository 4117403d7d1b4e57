import pytest

from tfnmt.base.errors import UserError
from tfnmt.formats.pairs import PairReader, read_pairs
from tfnmt.formats.xml import parsing


def memory(*units, original="en", attribute="xml:lang"):
    body = "".join(
        "<tu>" + "".join(f'<tuv {attribute}="{code}"><seg>{text}</seg></tuv>' for code, text in unit.items()) + "</tu>"
        for unit in units
    )
    return f'<tmx version="1.4"><header srclang="{original}"/><body>{body}</body></tmx>'


@pytest.mark.parametrize("attribute", ["xml:lang", "lang"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
def test_versions_and_declared_encodings(write, attribute, encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?><!DOCTYPE tmx SYSTEM "tmx11.dtd">' + memory(
        {"ZH_cn": "猫", "EN": "cat"}, {"en": "dog"}, {"en": "owl", "zh-CN": ""}, attribute=attribute
    )
    reader = PairReader([write("a.tmx.gz", text.encode(encoding))])
    assert list(reader) == [("cat", "猫")]
    assert (reader.source_lang, reader.target_lang) == ("en", "zh-CN")
    assert reader.dropped == {"missing a language": 1, "blank side": 1}


@pytest.mark.parametrize("option", [{"source_lang": "zh"}, {"target_lang": "en"}])
def test_one_language_is_enough_to_reverse_a_memory(write, option):
    assert read_pairs([write("a.tmx", memory({"en": "cat", "zh-CN": "猫"}))], **option) == [("猫", "cat")]


def test_two_kinds_of_chinese_are_refused_before_any_pair(write):
    path = write("a.tmx", memory({"en": "car", "zh-CN": "车"}, {"en": "horse", "zh-TW": "馬"}))
    with pytest.raises(UserError, match="zh-CN, zh-TW"):
        next(iter(PairReader([path], source_lang="en", target_lang="zh")))
    assert read_pairs([path], target_lang="zh-Hant") == [("horse", "馬")]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (
            '<bpt i="1" x="1">&lt;b></bpt>red<ept i="1">&lt;/b></ept> <ph x="2">{0}</ph>',
            '<ph x="2">{0}</ph> <bpt i="7" x="1">&lt;b></bpt>rot<ept i="7">&lt;/b></ept>',
            ("<g1>red</g1> <x2/>", "<x2/> <g1>rot</g1>"),
        ),
        (
            "<ph>A</ph>, <ph>B</ph> <ph>A</ph>",
            "<ph>B</ph> <ph>A</ph>, <ph>A</ph>",
            ("<x1/>, <x2/> <x3/>", "<x2/> <x1/>, <x3/>"),
        ),
        (
            '<it pos="begin">i</it><hi>a</hi><!-- note -->!',
            "<hi>A</hi>!",
            ("<x1/><g2>a</g2>!", "<g2>A</g2>!"),
        ),
        ("&lt;x1/> <ph>A<sub>alt</sub></ph>", "&lt;x1/>", ("<x1/> <x2/>", "<x1/>")),
    ],
)
def test_inline_elements_get_the_same_tag_on_both_sides(write, source, target, expected):
    assert read_pairs([write("a.tmx", memory({"en": source, "de": target}))]) == [expected]


@pytest.mark.parametrize("languages", [{}, {"source_lang": "en"}])
def test_regional_variants_are_read_together(write, languages):
    units = {"en-US": "color", "de-DE": "Farbe"}, {"en-GB": "lift", "de-AT": "Lift"}
    pairs = read_pairs([write("a.tmx", memory(*units, original="en-US"))], **languages)
    assert pairs == [("color", "Farbe"), ("lift", "Lift")]


def test_a_region_that_is_given_rules_out_the_others(write):
    path = write("a.tmx", memory({"en": "bus", "pt-BR": "ônibus", "pt-PT": "autocarro"}))
    assert read_pairs([path], target_lang="pt-BR") == [("bus", "ônibus")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("block", [4, 14, 1 << 16])
def test_the_control_characters_that_word_leaves_are_read(write, monkeypatch, encoding, block):
    monkeypatch.setattr(parsing, "BLOCK_BYTES", block)
    text = memory({"en": "a&#xB;b&#11;c\x0bd e&#x1E;f&#xA;&#38;", "zh": "上😀"})
    assert read_pairs([write("a.tmx", text.encode(encoding))]) == [("a b c d e-f\n&", "上😀")]


def test_an_external_entity_is_never_read(write):
    private = write("private.txt", "private words")
    doctype = f'<!DOCTYPE tmx [<!ENTITY other SYSTEM "{private.as_uri()}">]>'
    with pytest.raises(UserError, match="&other;") as refusal:
        read_pairs([write("a.tmx", doctype + memory({"en": "&other;", "de": "A"}))])
    assert "private words" not in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (memory({"en": "a", "de": "A"}, original="*all*"), "de, en.*--source-lang"),
        (memory({"en": "a", "de": "A", "fr": "à"}), "de, fr.*--target-lang"),
        (memory({"en": "a"}), "no second language"),
        (memory({"en": "a", "german": "A"}), "'german'"),
        (memory({"en": "a & b", "de": "A"}), "not well-formed.*line 1"),
        (memory({"en": "a", "de": "Ä"}).encode("cp1252"), "line 1.*--encoding"),
        (memory(), "empty"),
        ("<html><p/></html>", "not TMX"),
    ],
)
def test_an_unclear_memory_is_refused_with_the_cause(write, text, cause):
    with pytest.raises(UserError, match=cause):
        read_pairs([write("a.tmx", text)])
