"""The demo model with a memory: built in, in the client, or both."""

import re
from pathlib import Path

import numpy as np
import pytest

from tfnmt.client.local import RunModel
from tfnmt.client.translator import Translator
from tfnmt.config.search import MAX_ROW_BYTES
from tfnmt.formats.entries import Record
from tfnmt.inference.contract import CROWDED, OK, TOO_LONG, plain_inputs
from tfnmt.inference.results import unpack
from tfnmt.inference.signatures import signatures
from tfnmt.memory.building import build_memory
from tfnmt.runs.folder import Run
from tfnmt.runs.restore import translator_of

CAT = "Anna saw a cat."
# The model would write 看见 for "saw" and 老师 for "the teacher".
PAIRS = [
    (CAT, "安娜瞧见一只猫。"),
    ("The teacher saw a red book at the market yesterday.", "老师昨天在市场找到了一本红色的书。"),
    ("The cook sold 1207 maps to {buyer} at school.", "厨师在学校卖了 1207 张地图 A-99 {buyer}。"),
]
TEXTS = [
    CAT,
    f"The cook sold a map. {CAT}\n",
    "The doctor saw a red book at the market yesterday.",
    "The cook sold 5308 maps at school.",
    "Zebras hum",
    "",
]


def memory_of(pairs):
    return build_memory(Record(*pair, "", None, Path("memory.tsv")) for pair in pairs)


@pytest.fixture(scope="module")
def memory():
    return memory_of(PAIRS)


@pytest.fixture(scope="module")
def built_in(trained, memory):
    run = Run(trained / "runs/demo")
    translator = translator_of([run], {})
    translator.memory = memory
    return RunModel(signatures(translator, run.languages))


@pytest.fixture(scope="module")
def client(exported, memory):
    translator = Translator(exported.model, exported.languages)
    translator.use_memory(memory)
    return translator


def test_an_edited_sentence_keeps_the_approved_wording_of_the_rest(exported, client):
    assert exported.translate(TEXTS[2:3]) == ["医生昨天在市场看见了一本红色的书。"]
    assert client.translate(TEXTS[2:3]) == ["医生昨天在市场找到了一本红色的书。"]


def test_a_match_lends_none_of_its_spans(client):
    (detail,) = client.detailed(TEXTS[3:4])
    assert detail.match.similarity >= 0.7
    for hypothesis in detail.hypotheses:
        assert re.findall(r"\d+|[{}]|A-", hypothesis.translation) == ["5308"]


def test_a_built_in_memory_gives_what_the_clients_does(built_in, client):
    outputs = built_in.predict("detailed", plain_inputs("detailed", [*TEXTS, "a" * (MAX_ROW_BYTES + 1)]))
    assert outputs["status"].tolist() == [OK] * len(TEXTS) + [TOO_LONG] and outputs["confidence"][-1] == 0
    for ours, theirs, similarity in zip(unpack(outputs), client.detailed(TEXTS), outputs["similarity"], strict=False):
        assert ours.hypotheses[0][::2] == theirs.hypotheses[0][::2] and ours.source_tokens == theirs.source_tokens
        np.testing.assert_allclose(ours.attention, theirs.attention, atol=1e-4)
        expected = theirs.confidence, theirs.match.similarity if theirs.match else 0
        np.testing.assert_allclose([ours.confidence, similarity], expected, atol=1e-3)


def test_the_clients_corrections_and_terms_join_a_built_in_memory(built_in):
    translator = Translator(built_in, ("en", "zh"))
    translator.use_glossary({"cat": "喵", "book": "册子"})
    translator.use_memory(memory_of([("The cook sold a map.", "厨子卖掉一张图。")]))
    known, joined, guided = translator.translate(TEXTS[:3])
    assert (known, joined) == (PAIRS[0][1], f"厨子卖掉一张图。{PAIRS[0][1]}\n")
    assert guided.count("册子") == 1


def test_nonsense_gets_less_confidence_than_the_grammar_that_was_learned(exported):
    learned, nonsense = exported.drafts(["The cook sold a map.", "map the the at sold will who Monday"])
    assert 0 < nonsense.confidence < learned.confidence < 1 and learned[2:] == (None, "new")


def test_no_match_fails_its_batch(exported):
    inputs = plain_inputs("guided", [CAT] * 3)
    inputs["match_source"][:], inputs["match_target"][:] = [b"\xff", b"", b"a " * 9000], [b"", b"\0\xfe", b"x"]
    inputs["match_similarity"] = np.array([[np.nan, np.inf, 1], [1, -1, 1]], np.float32)  # one row is missing
    outputs = exported.model.predict("guided", inputs)
    assert outputs["translations"][2, 0].decode() == exported.translate([CAT])[0]
    assert np.isfinite(outputs["scores"]).all() and np.isfinite(outputs["confidence"]).all()


def test_one_long_row_does_not_pad_a_large_batch(exported):
    texts = [f"{CAT} " * 40] + [f"Anna saw {number} cats." for number in range(63)]
    outputs = exported.model.predict("detailed", plain_inputs("detailed", texts))
    assert outputs["status"].tolist() == [CROWDED] + [OK] * 63 and outputs["translations"][0, 0]
    assert max(outputs["attention"].shape[1:]) <= 64
    assert len(exported.detailed(texts[:30])[0].attention) > 200  # the client asks again
