import pytest

from tests.documents import Model
from tfnmt.pretranslation.document import Outcome
from tfnmt.pretranslation.drafting import draft_messages
from tfnmt.pretranslation.syntax import Message

ICU = "{n, plural, =0 {No cats} one {A {kind} cat} other {# cats}}"
# A source, a translation that keeps its syntax, and translations that do not.
CASES = [
    ("%1$#@cats@ in %arg", "在%arg的%1$#@cats@", "在%arg的%1$ # @ 猫", "%1$#@cats@ 在 %a"),
    ("%lld and %@", "%lld和%@", "%@和%lld"),
    ("^[%lld cat](inflect: true)", "^[%lld 猫](inflect: true)", "^[%lld 猫](变化: 真)", "%lld 猫](inflect: true)"),
    ("$(APP) or $t(a.b)", "$t(a.b)或$(APP)", "$(应用)或$t(a.b)"),
    (r"One.\nTwo.", r"一。\n二。", "一。二。"),
    ("**a** [b](/c)", "[乙](/c)**甲**", "**甲 [乙](/c)", "**甲** [乙](/丙)"),
    ("<b>a</b> <i>b</i><br>", "<i>乙</i><b>甲</b><br>", "<i><b>乙</i>甲</b><br>", "</b>甲<b><i>乙</i><br>"),
    ("&Save", "保存(&S)", "保存"),
    ("R&D &amp; more", "研发等"),
    ("{{a}} of {b}", "{b}的{{a}}", "{b}的{a}", "{乙}的{{a}}"),
    ("cat | cats", "猫 | 猫", "猫"),
    (
        ICU,
        "{n, plural, =0 {无} one {一只{kind}猫} other {猫#只}}",
        "{n, plural, =0 {无} 一 {一只{kind}猫} other {#只猫}}",
        "{n, plural, =0 {无{kind}} one {一只猫} other {#只猫}}",
        "{n, plural, =0 {无} one {一只{kind}猫} other {猫}}",
        "{n, plural, =0 {无} one {l'{kind}} other {#只猫}}",
        "{n, plural, =0 {无} one {一只{kind}猫} other {#只猫}",
    ),
    (
        "{a, select, x {" * 6 + "cat" + "}}" * 6,
        "{a, select, x {" * 6 + "猫" + "}}" * 6,
        "{a, select, x {" * 5 + "猫" + "}}" * 5,
    ),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0][:20])
def test_a_translation_is_accepted_only_with_the_whole_syntax(case):
    source, whole, *broken = case
    assert Message(source).accepts(whole)
    assert [text for text in broken if Message(source).accepts(text)] == []


def test_syntax_that_a_model_breaks_is_hidden_from_it_and_then_given_up():
    messages = [Message("%1$#@cats@ and {dogs}"), Message(ICU)]
    drafts = draft_messages(
        messages, Model(lambda text: text.replace("cats", "猫").replace("other", "别").replace("and", "和"))
    )
    assert drafts[messages[0]].translation == "%1$#@cats@ 和 {dogs}"
    assert drafts[messages[1]] is Outcome.UNSAFE
