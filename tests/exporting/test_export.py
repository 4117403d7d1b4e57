import errno
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf

import tfnmt
from tests.commands import call
from tests.models import PAIRWISE, random_model
from tfnmt.config.search import SearchConfig
from tfnmt.exporting import model_card, saved_model
from tfnmt.inference.graph_translator import GraphTranslator
from tfnmt.text.vocabulary import Vocabulary

PLAIN_LOAD = """
import json, sys, tensorflow as tf, tensorflow_text
session = tf.compat.v1.Session(graph=tf.Graph())
with session.graph.as_default():
    meta = tf.compat.v1.saved_model.loader.load(session, ["serve"], sys.argv[1])
signature = meta.signature_def["serving_default"]
(text,) = session.run(signature.outputs["translation"].name, {signature.inputs["text"].name: ["Anna saw a cat."]})
graph = meta.graph_def
nodes = [*graph.node, *(node for function in graph.library.function for node in function.node_def)]
xla = any("_XlaMustCompile" in x.attr and x.attr["_XlaMustCompile"].b for x in [*nodes, *graph.library.function])
print(json.dumps([text.decode(), "tfnmt" in sys.modules, sorted({node.op for node in nodes}), xla]))
"""


def test_loads_in_graph_mode_without_this_package(trained):
    command = [sys.executable, "-c", PLAIN_LOAD, trained / "saved_models/demo/1"]
    text, imported, ops, needs_xla = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (text, imported, needs_xla) == ("安娜看见了一只猫。", False, False)
    assert not [op for op in ops if op.startswith(("PyFunc", "EagerPyFunc", "Cudnn", "Xla", "_Mkl"))]


def test_the_card_has_scores_and_counts_but_no_paths(trained):
    card = model_card.read_card(trained / "saved_models/demo/1")
    assert card["bleu"] > 90 and "tok:zh" in card["bleu_signature"]
    assert card["runs"][0]["data"]["pairs_read"] == 12_000 and card["runs"][0]["settings"]["hidden_size"] == 48
    assert "demo.tsv" not in json.dumps(card)


def test_detailed_joins_a_rows_sentences(exported):
    first, second = "Anna saw a cat.", "The cook sold {n} books."
    whole, *parts = exported.detailed([f"{first} {second}", first, second])
    best = [detail.hypotheses[0] for detail in (whole, *parts)]
    assert best[0].tokens == best[1].tokens + best[2].tokens and "{n}" in best[0].tokens
    assert whole.source_tokens == parts[0].source_tokens + parts[1].source_tokens
    assert best[0].score == pytest.approx(best[1].score + best[2].score, abs=1e-4)
    blocks = tf.linalg.LinearOperatorBlockDiag([tf.linalg.LinearOperatorFullMatrix(part.attention) for part in parts])
    np.testing.assert_allclose(whole.attention, blocks.to_dense(), atol=1e-4)
    scores = [hypothesis.score for hypothesis in whole.hypotheses]
    assert len(scores) == 5 and scores == sorted(scores, reverse=True)
    assert exported.score([first], [best[1].translation])[0] == pytest.approx(
        best[1].score * len(best[1].tokens), abs=1e-3
    )


@pytest.mark.parametrize(
    "rows", [[], [b""], [b"1234", b" "], [b"Anna saw a cat. " * 400, b"a"], [b"a" * 100_001, b"\xff"]]
)
def test_every_output_has_one_finite_row_for_each_input_row(exported, rows):
    rows = np.array(rows, object)
    outputs = exported.model.predict("detailed", {"text": rows, "beam_size": np.full(len(rows), 2, np.int32)})
    outputs |= exported.model.predict("score", {"source": rows, "target": rows})
    outputs |= exported.model.predict("serving_default", {"text": rows})
    assert {len(values) for values in outputs.values()} == {len(rows)}
    assert all(np.isfinite(outputs[name]).all() for name in ("scores", "attention", "log_prob"))
    assert outputs["attention"].size < 1000  # a long row does not blow up its neighbours' padding


def test_an_ensemble_of_every_pair_of_options_exports(tmp_path):
    vocabulary = Vocabulary.train([" a dog runs"] * 5, [" ein Hund rennt"] * 5, 300)
    models = [random_model(vocabulary_size=len(vocabulary), **options) for options in PAIRWISE]
    translator = GraphTranslator(models, vocabulary, SearchConfig(beam_size=2, coverage_penalty=0.1))
    saved_model.write_saved_model(translator, model_card.new_card((None, None), translator.config), tmp_path)
    assert tfnmt.load(tmp_path).translate(["a dog runs", "a {x}"]) == translator.best(["a dog runs", "a {x}"])


@pytest.fixture
def copy(trained, tmp_path, monkeypatch):
    shutil.copytree(trained, tmp_path / "moved")
    monkeypatch.chdir(tmp_path / "moved")
    return tmp_path / "moved"


def test_export_guards_the_live_version_and_bakes_in_a_glossary(copy, capsys):
    (copy / "terms.csv").write_text("en,zh\nthe teacher,教授\n")
    with pytest.raises(tfnmt.UserError, match=r"stays live: its BLEU is .* add --force"):
        call("export", "runs/demo", "--glossary", "terms.csv")
    assert capsys.readouterr().err.count("validation BLEU") == 2
    (copy / "saved_models/demo" / saved_model.HIGHEST).write_text("4")  # as after a rollback from version 4
    call("export", "runs/demo", "--glossary", "terms.csv", "--force")
    assert [version.name for version in model_card.versions(copy / "saved_models/demo")] == ["1", "5"]
    assert "教授" in tfnmt.load("saved_models/demo").translate(["The teacher saw a cat."])[0]


def test_other_languages_need_force_and_another_validation_set_does_not():
    live = {"source_lang": "en", "target_lang": "zh-CN", "bleu": 30, "validation_set": "a", "bleu_signature": "s"}
    assert "it translates en to zh-CN" in model_card.objection(live, live | {"target_lang": "de", "bleu": 40})
    assert not model_card.objection(live, live | {"target_lang": "zh", "bleu": 20, "validation_set": "b"})


def test_a_full_disk_leaves_no_version_behind(copy, monkeypatch):
    def fail(translator, card, folder):
        (folder / "saved_model.pb").write_bytes(b"half")
        assert [version.name for version in model_card.versions(folder.parent)] == ["1"]
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(saved_model, "write_saved_model", fail)
    with pytest.raises(OSError, match="No space"):
        saved_model.publish(None, {}, copy / "saved_models/demo")
    assert [path.name for path in (copy / "saved_models/demo").iterdir() if path.is_dir()] == ["1"]
