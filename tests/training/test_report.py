from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from tfnmt.exporting.model_card import read_card
from tfnmt.runs.folder import Run
from tfnmt.training import report
from tfnmt.training.callbacks.forgetting import allowance


@pytest.mark.parametrize("bleu", [0.3, 25.0])
def test_a_run_that_ends_near_zero_says_so_with_the_likely_causes(trained, capsys, bleu):
    run, card = Run(trained / "runs/demo"), replace(read_card(trained / "saved_models/demo/1"), bleu=bleu)
    report.ending(run, SimpleNamespace(card=card, pairs=[("Save", "保存")], translations=["猫"]), Path("demo"))
    said = capsys.readouterr().err
    for words in ("BLEU is near 0", "references are too short", "line for line", "--learning-rate"):
        assert (words in said) == (bleu < 1)
    assert "corpus is too small" not in said and "--valid" not in said


def test_only_a_gain_on_held_out_pairs_may_cost_the_parents_domain():
    assert allowance(None, gain=40, corrections=True) == allowance(None, gain=-3, corrections=False) == 1
    assert allowance(None, gain=10, corrections=False) == 5 and allowance(0.0, gain=10, corrections=False) == 0
