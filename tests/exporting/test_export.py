import errno
import json
import re
import shutil
import subprocess
import sys
import tempfile

import numpy as np
import pytest
import tensorflow as tf

import tfnmt
from tests.commands import ROOT, call
from tests.models import PAIRWISE, random_model
from tfnmt.config.search import SearchConfig
from tfnmt.data.demo import demo_pairs
from tfnmt.data.trained_sources import TrainedSources
from tfnmt.exporting import model_card, saved_model
from tfnmt.inference.graph_translator import GraphTranslator
from tfnmt.runs.folder import Run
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


def test_the_card_has_scores_and_counts_and_no_file_has_a_local_path(trained):
    version = trained / "saved_models/demo/1"
    card = model_card.read_card(version)
    assert card.bleu > 90 and "tok:zh" in card.bleu_signature and card.calibration and not card.memory_entries
    assert card.runs[0].data.pairs_read == 12_000 and card.runs[0].settings["hidden_size"] == 48
    content = b"".join(path.read_bytes() for path in version.rglob("*") if path.is_file())
    for local in ("demo.tsv", tempfile.gettempdir() + "/", ROOT, sys.prefix + "/lib", demo_pairs(1)[0][1]):
        assert str(local).encode() not in content


def test_an_export_knows_its_training_sources_and_not_the_held_out_ones(trained):
    held_out = [source for source, _ in Run(trained / "runs/demo").validation]
    sources = [source for source, _ in demo_pairs(100)]
    known = TrainedSources.of_model(trained / "saved_models/demo/1").contains(source.upper() for source in sources)
    assert known.tolist() == [source not in held_out for source in sources]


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
    # The score is the log-probability, less the penalty on unattended source, for each token.
    neglect = np.log(parts[0].attention.sum(axis=0).clip(0.01, 1)).sum()
    penalised = exported.score([first], [best[1].translation])[0] + SearchConfig().omission_penalty * neglect
    assert penalised == pytest.approx(best[1].score * len(best[1].tokens), abs=0.02)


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


def test_an_ensemble_with_a_glossary_and_a_memory_goes_live_only_by_force(copy, capsys):
    """The second member has barely trained, on the first one's vocabulary."""
    validation = Run(copy / "runs/demo").validation
    (copy / "locale").mkdir()
    (copy / "locale/approved.tsv").write_text(
        "en\tzh\n" + "".join(f"{source}\t{target}\n" for source, target in validation[:40])
    )
    (copy / "terms.csv").write_text("en,zh\nthe teacher,教授\n")
    small = {"embedding_size": 8, "hidden_size": 8, "steps": 2, "validations": 1, "export": False}
    tfnmt.train(["locale"], vocabulary_from="runs/demo", name="second", **small)
    line = ["runs/demo", "runs/second", "--name", "demo", "--glossary", "terms.csv", "--memory", "locale"]
    (copy / "saved_models/demo" / saved_model.HIGHEST).write_text("4")  # as after a rollback from version 4
    call("export", *line, "--force")
    assert re.search(r"Replacing .*1, although its BLEU is .* only", capsys.readouterr().err)

    first, live = model_card.versions(copy / "saved_models/demo")
    card = model_card.read_card(live)
    assert (live.name, len(card.runs), card.glossary_terms, card.memory_entries) == ("5", 2, 1, 40)
    assert card.calibration != model_card.read_card(first).calibration
    source, target = next(pair for pair in validation if "teacher" not in pair[0])
    found = tfnmt.load(live).detailed(["The teacher saw a cat.", source])
    assert "教授" in found[0].hypotheses[0].translation
    assert (found[1].hypotheses[0].translation, found[1].confidence) == (target, 1)
    with pytest.raises(
        tfnmt.UserError, match=r"stays live: it has a glossary of 1 .* a memory of 40 [^;]* add --force"
    ):
        call("export", "runs/demo")


def test_a_full_disk_leaves_no_version_behind(copy, monkeypatch):
    def fail(translator, card, folder, sources):
        (folder / "saved_model.pb").write_bytes(b"half")
        assert [version.name for version in model_card.versions(folder.parent)] == ["1"]
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(saved_model, "write_saved_model", fail)
    with pytest.raises(OSError, match="No space"):
        saved_model.publish(None, {}, copy / "saved_models/demo")
    assert [path.name for path in (copy / "saved_models/demo").iterdir() if path.is_dir()] == ["1"]
