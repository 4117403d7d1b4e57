import pytest

from tests.documents import marks, trados_unit, unit, version_1, version_2
from tfnmt.formats.pairs import PairReader, read_pairs

MARK = 'state="needs-review-translation" state-qualifier="mt-suggestion"'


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
    rest = f"<seg-source>{marks('A.', 'B.')}</seg-source><target>{marks('', '乙。')}</target>"
    assert read_pairs([write("a.sdlxliff", version_1(unit("A. B.", rest)))]) == [("B.", "乙。")]


def test_version_2_inline_elements_correspond_by_id(write):
    body = (
        '<segment><source><pc id="a">a</pc><ph id="b"/><sc id="c"/>b<ec startRef="c"/></source>'
        '<target><sc id="c"/>乙<ec startRef="c"/><ph id="b"/><pc id="a">甲</pc></target></segment>'
    )
    assert read_pairs([write("a.xlf", version_2(body))]) == [
        ("<g1>a</g1><x2/><g3>b</g3>", "<g3>乙</g3><x2/><g1>甲</g1>")
    ]


def test_only_what_trados_has_confirmed_is_a_pair(write):
    body = trados_unit(
        ("cat", "猫", ' conf="Translated"'),
        ("owl", '<mrk mtype="x-sdl-deleted">鹰</mrk>枭', ' conf="ApprovedSignOff" locked="true"'),
        ("dog", "狼", ' conf="Draft" origin="tm"'),
        ("fox", "兔", ' conf="RejectedTranslation"'),
        ("elk", "鹿", ""),
        ("yak", "yak", ' conf="Draft" origin="source"'),
    )
    reader = PairReader([write("a.sdlxliff", version_1(body))])
    assert list(reader) == [("cat", "猫"), ("owl", "枭")]
    assert reader.dropped == {"fuzzy": 3, "untranslated": 1}


@pytest.mark.parametrize(
    ("confirmed", "draft"),
    [
        ("mq:status='ManuallyConfirmed'", "mq:status='PreTranslated'"),
        ("mq:status='Proofread'", "mq:status='MachineTranslated'"),
        ("mq:status='Reviewer1Confirmed'", "mq:status='PartiallyEdited'"),
        ("m:confirmed='1'", "m:confirmed='0'"),
    ],
)
def test_only_what_memoq_or_phrase_has_confirmed_is_a_pair(write, confirmed, draft):
    body = unit("cat", "<target>猫</target>", f" {confirmed}") + unit("dog", "<target>狼</target>", f" {draft}")
    reader = PairReader([write("a.mqxliff", version_1(body))])
    assert (list(reader), reader.dropped) == ([("cat", "猫")], {"fuzzy": 1})


def test_in_version_2_a_copy_with_no_state_is_untranslated(write):
    segment = "<segment{}><source>{}</source><target>{}</target></segment>".format
    body = segment("", "cat", "cat") + segment("", "dog", "狗") + segment(' state="final"', "OK", "OK")
    reader = PairReader([write("a.xlf", version_2(body, attributes=' name="pets"'))])
    assert [record[:3] for record in reader.records()] == [("dog", "狗", "pets"), ("OK", "OK", "pets")]
    assert reader.dropped == {"untranslated": 1}


def test_line_breaks_are_layout_unless_space_is_preserved(write):
    wrapped = "\n    a small\n    cat\n  ", "<target>一只\n    小猫</target>"
    body = unit(*wrapped) + unit("a\nb", "<target>甲\n乙</target>", " xml:space='preserve'")
    assert read_pairs([write("a.xlf", version_1(body))]) == [("a small cat", "一只小猫"), ("a\nb", "甲\n乙")]
