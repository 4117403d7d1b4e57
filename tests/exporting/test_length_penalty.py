import shutil
from dataclasses import replace

import pytest

from tests.commands import call
from tfnmt.base.records import write_record
from tfnmt.data.demo import demo_pairs
from tfnmt.exporting import length_penalty, release
from tfnmt.inference.graph_translator import GraphTranslator
from tfnmt.metrics.bleu import Bleu
from tfnmt.runs.folder import Run
from tfnmt.runs.restore import translator_of
from tfnmt.training import workflow
from tfnmt.training.callbacks.validation import BleuValidation

# Run-on and cut-off sentences leave the model unsure where to end.
UNSURE = [f"{source[:-1]} {source[5:-6]}" for source, _ in demo_pairs(30)]


@pytest.fixture(scope="module")
def translator(trained):
    return translator_of([Run(trained / "runs/demo")], {"length_penalty": 1.0})


@pytest.fixture(scope="module")
def favouring_short(translator):
    """Pairs on which a length penalty of 0 is perfect."""
    plain = GraphTranslator(translator.models, translator.vocabulary, replace(translator.config, length_penalty=0.0))
    return list(zip(UNSURE, plain.best(UNSURE), strict=True))


@pytest.fixture(autouse=True)
def two_penalties(monkeypatch):
    monkeypatch.setattr(length_penalty, "LENGTH_PENALTIES", (0.0, 3.0))
    monkeypatch.setattr(length_penalty, "LEAST_PAIRS", 30)


@pytest.mark.parametrize(("count", "tune", "penalty"), [(30, True, 0.0), (29, True, 1.0), (30, False, 1.0)])
def test_a_better_penalty_needs_enough_pairs(translator, favouring_short, count, tune, penalty):
    own, chosen = length_penalty.try_length_penalties(translator, favouring_short[:count], Bleu("zh"), tune)
    assert (own.penalty, chosen.penalty) == (1.0, penalty) and own.translations == translator.best(UNSURE[:count])


def test_the_run_and_its_export_keep_it(trained, translator, favouring_short, tmp_path, monkeypatch):
    run = Run(shutil.copytree(trained / "runs/demo", tmp_path / "run"))
    settings, published = run.settings, []
    (run.folder / "finished.json").unlink()
    write_record(run.folder / "validation.json", favouring_short)
    monkeypatch.setattr(workflow, "release", lambda new, base, owner: published.append(new) or base / "1")
    validation = BleuValidation(translator.vocabulary, favouring_short)
    validation.translator = translator

    workflow.conclude(run, settings, validation, tmp_path / "export")
    (new,) = published
    assert new.translator.config.length_penalty == new.card.search["length_penalty"] == run.search.length_penalty == 0
    assert run.outcome.calibration == new.translator.calibration == translator_of([run], {}).calibration
    assert translator_of([run], {"length_penalty": 0.5}).config.length_penalty == 0.5


@pytest.mark.parametrize(
    ("members", "flags", "tunes"), [(1, [], False), (2, [], True), (2, ["--length-penalty", 1], False)]
)
def test_export_tunes_an_ensemble_unless_a_penalty_is_given(trained, monkeypatch, members, flags, tunes):
    def stop(translator, pairs, metric, tune):
        raise InterruptedError(f"{len(translator.models)} {tune}")

    monkeypatch.setattr(release, "try_length_penalties", stop)
    with pytest.raises(InterruptedError, match=f"{members} {tunes}"):
        call("export", *[trained / "runs/demo"] * members, "--name", "several", *flags)
