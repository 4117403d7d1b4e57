import shutil
from dataclasses import replace

import pytest

from tfnmt.data.demo import demo_pairs
from tfnmt.inference.graph_translator import GraphTranslator
from tfnmt.runs import checkpoints
from tfnmt.runs.folder import Run
from tfnmt.runs.restore import translator_of
from tfnmt.training import length_penalty, workflow
from tfnmt.training.callbacks.validation import BleuValidation

# Run-on and cut-off sentences leave the model unsure where to end.
UNSURE = [f"{source[:-1]} {source[5:-6]}" for source, _ in demo_pairs(30)]


@pytest.fixture
def run(trained, tmp_path):
    shutil.copytree(trained / "runs/demo", tmp_path / "run")
    (tmp_path / "run/finished.json").unlink()
    return Run(tmp_path / "run")


def under(translator, penalty):
    return GraphTranslator(translator.models, translator.vocabulary, replace(translator.config, length_penalty=penalty))


def test_reranking_equals_searching_again(run):
    texts = [*UNSURE, "", f"{UNSURE[0]}. See <b>a cat</b> at https://example.org. {UNSURE[1]}"]
    translator = translator_of([run], {})
    short, long = length_penalty.reranked(translator, texts, [0.0, 3.0])
    assert short == under(translator, 0.0).best(texts) != under(translator, 3.0).best(texts) == long


@pytest.mark.parametrize(
    ("least_pairs", "given", "penalty"), [(1, {}, 0.0), (31, {}, 1.0), (1, {"length_penalty": 1.0}, 1.0)]
)
def test_the_run_and_its_export_keep_a_better_penalty(run, tmp_path, monkeypatch, least_pairs, given, penalty):
    monkeypatch.setattr(length_penalty, "LENGTH_PENALTIES", (0.0, 3.0))
    monkeypatch.setattr(length_penalty, "LEAST_PAIRS", least_pairs)
    monkeypatch.setattr(
        workflow, "publish", lambda translator, card, *_: published.extend([translator, card]) or tmp_path / "1"
    )
    run.record["given"] |= given
    published, model = [], checkpoints.load_best(run)
    wanted = under(translator_of([run], {}), 0.0).best(UNSURE)
    validation = BleuValidation(checkpoints.load_vocabulary(run), list(zip(UNSURE, wanted, strict=True)))
    validation.set_model(model)

    workflow.conclude(run, validation, tmp_path / "export")
    translator, card = published
    assert translator.config.length_penalty == card["search"]["length_penalty"] == penalty
    assert translator_of([run], {}).config.length_penalty == penalty
    assert translator_of([run], {"length_penalty": 0.5}).config.length_penalty == 0.5
    assert (translator.best(UNSURE) == wanted) == (penalty == 0.0)
