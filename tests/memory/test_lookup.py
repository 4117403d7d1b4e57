"""What a memory supplies and finds. A model that only brackets its input shows what was left to translate."""

import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfnmt.client.translator import Translator
from tfnmt.formats.entries import Record
from tfnmt.memory.building import build_memory

DRAW = random.Random(0)
WORDS = ["".join(DRAW.choices("bcdfgklmnprstaeiou", k=6)) for _ in range(300)]
SENTENCES = [DRAW.choices(WORDS, [1 / rank for rank in range(1, 301)], k=DRAW.randint(4, 12)) for _ in range(3000)]
FILES = {
    "old.po": [
        ("Today", "Heute"),
        ("Close", "Schließen"),
        ("Close", "Schließen"),
        ("Open", "Offen", "state"),
        ("Open", "Öffnen"),
        ("%d file", "%d файл", "", 0),
        ("%d files", "%d файла", "", 1),
        ("%d files", "%d файлов", "", 2),
        ("%d days", "%d дня", "", 1),
        ("Back", "Retour"),
    ],
    "new.po": [
        ("Close", "Zumachen"),
        ("Open", "Frei", "seat"),
        *[("Edit", "Bearbeiten")] * 2,
        ("Edit", "Ändern"),
        ("Café open", "Café offen"),
        ("Move 3 of 12 pages to <b>%(name)s</b>", "Nach <b>%(name)s</b> 3 der 12 Seiten verschieben"),
        ("Wait 2 days", "Zwei Tage warten"),
        ("Row 5 of 5", "共 5 行中的第 5 行"),
        ("%(part)s in %(whole)s", "%(whole)s 中的 %(part)s"),
        ('Read <a href="/a">this</a> or <a href="/b">that</a>', '<a href="/a">Dies</a> oder <a href="/b">das</a>'),
        ("``x``", "``x`` 属性"),
        ("It is saved. You may leave now.", "Es ist gesichert. Du kannst nun gehen."),
        ("Log in first. Then pick 2 teams.", "请先登录。然后选择 2 个团队。"),
        (
            "Stop. The next words make this sentence far longer than the first one.",
            "Erst kommt hier der lange Satz des Absatzes, viel länger als der zweite. Halt.",
        ),
        ("Use 10 cups. Add 20 eggs.", "Nimm 20 Eier. Dazu 10 Tassen."),
        ("Pick a team. Then add your name.", "Wähle ein Team und trage dann deinen Namen ein."),
        ("Pick a colour.", "Wähle eine Farbe."),
        ("We have now\nsent the mail", "Wir haben die Post\nnun verschickt"),
        ("请先保存当前文件再退出", "Save the file before you quit"),
    ],
    "newest.xlf": [("Back", "Zurück", "unit-7")],
    "random.tsv": [(" ".join(words), f"number {number}") for number, words in enumerate(SENTENCES)],
}


class Brackets:
    """As an export of format 1, which takes no guides."""

    signatures = ("serving_default", "detailed")

    def predict(self, signature, inputs, outputs=()):
        translations = np.array([[b"[" + text + b"]" if text.strip() else text] for text in inputs["text"]], object)
        return {"translations": translations, "scores": np.full(translations.shape, np.log(0.5), np.float32)}


@pytest.fixture(scope="module")
def translator():
    padded = ((entry + ("", None)[len(entry) - 2 :], name) for name, entries in FILES.items() for entry in entries)
    translator = Translator(Brackets(), ("en", "de"))
    translator.use_memory(build_memory(Record(*entry, Path(name)) for entry, name in padded))
    return translator


@pytest.mark.parametrize(
    ("text", "context", "form", "expected"),
    [
        ("Today", "", None, "Heute"),
        (" Today\n", "any", None, " Heute\n"),
        ("Cafe\u0301 open", "", None, "Café offen"),
        ("Close", "", None, "Zumachen"),  # the file named last
        ("Edit", "", None, "Bearbeiten"),  # the commonest
        ("Open", "state", None, "Offen"),
        ("Open", "", None, "Öffnen"),  # a msgctxt sets an entry apart
        ("Back", "", None, "Zurück"),  # an id does not
        ("%d files", "", 1, "%d файла"),
        ("%d files", "", 2, "%d файлов"),
        ("%d file", "", None, "%d файл"),
        ("You may leave now.", "", None, "Du kannst nun gehen."),
    ],
)
def test_a_known_string_comes_back_as_approved(translator, text, context, form, expected):
    (draft,) = translator.drafts([text], [context], [form])
    assert (draft.translation, draft.confidence, draft.band, draft.match.similarity) == (expected, 1, "known", 1)


def test_one_plural_form_never_stands_for_another(translator):
    assert translator.drafts(["%d days"], forms=[2])[0].translation == "[%d days]"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Move 12 of 73 pages to <i>{0}</i>", "Nach <i>{0}</i> 12 der 73 Seiten verschieben"),
        ("Row 7 of 7", "共 7 行中的第 7 行"),
        ("{a} in {b}", "{b} 中的 {a}"),
        ("Read <b>this</b> or <i>that</i>", "<b>Dies</b> oder <i>das</i>"),
        ("Wait 3 days", None),  # the translator spelled the number out
        ("Row 3 of 7", None),  # either 5 might be either number
        ("%s in %s", None),  # these cannot change places
        ("Move 3 of 1,250 pages to <b>%(name)s</b>", None),  # the target may use other separators
        ("``y``", None),
    ],
)
def test_new_spans_go_into_the_approved_translation_only_where_that_is_safe(translator, text, expected):
    (draft,) = translator.drafts([text])
    assert draft.translation == (expected or f"[{text}]") and draft.band != "known" and draft.confidence < 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It is saved.  Zebras hum. You may leave now.\n", "Es ist gesichert. [Zebras hum.] Du kannst nun gehen.\n"),
        ("Then pick 40 teams. Log in first.", "然后选择 40 个团队。请先登录。"),
        ("Today\nZebras hum", "Heute\n[Zebras hum]"),
        ("Zebras hum. Yaks sing.", "[Zebras hum. Yaks sing.]"),
        ("Pick a team. Then add my name.", "[Pick a team. Then add my name.]"),  # closer whole than by its sentences
        ("Pick a team. It is lost.", "[Pick a team.] [It is lost.]"),
        ("Stop.", "[Stop.]"),  # its paragraph's sentences do not correspond
        ("Add 20 eggs.", "[Add 20 eggs.]"),
        ("sent the mail", "[sent the mail]"),
    ],
)
def test_known_sentences_of_a_changed_paragraph_come_back(translator, text, expected):
    assert translator.translate([text]) == [expected]


def test_a_paragraph_is_as_sure_as_its_parts(translator):
    (draft,) = translator.drafts(["It is saved. Zebras sing."])
    assert draft.confidence == pytest.approx(0.75) and draft.band == "new" and draft.match.source == "It is saved."


def test_chinese_is_matched_by_its_characters(translator):
    (draft,) = translator.drafts(["请先保存当前图片再退出"])
    assert draft.match.similarity == pytest.approx(9 / 11, abs=1e-4) and draft.band == "close"


def edit_distance(ours, theirs):
    row = list(range(len(theirs) + 1))
    for i, word in enumerate(ours, 1):
        above, row = row, [i]
        for j, other in enumerate(theirs, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (word != other)))
    return row[-1]


def test_the_index_finds_the_entry_that_was_edited_or_a_closer_one(translator):
    edited = [[*words[:2], "novel", *words[3:]] for words in SENTENCES[:200]]
    found = 0
    for words, draft in zip(edited, translator.drafts([" ".join(words) for words in edited]), strict=True):
        theirs = draft.match.source.split()
        similarity = 1 - edit_distance(words, theirs) / max(len(words), len(theirs))
        assert draft.match.similarity == pytest.approx(similarity, abs=1e-4)
        found += similarity >= 1 - 1 / len(words)
    assert found >= 195


PARTS = ["Today", "It is saved.", "Row 7 of 7", "Wait", " ", "\n", ". ", "<b>", "**", "%s", "\0", "⟦a⟧", *WORDS[:5]]


@given(st.lists(st.lists(st.sampled_from(PARTS) | st.text(max_size=3), max_size=6).map("".join), max_size=4))
def test_a_text_gets_the_same_draft_in_any_company(translator, texts):
    together = translator.drafts(texts)
    assert together == [translator.drafts([text])[0] for text in texts]
    assert [draft.translation.count("\n") for draft in together] == [text.count("\n") for text in texts]
