import json

import pytest
import sacrebleu

from tests.commands import call
from tfnmt.base.errors import UserError
from tfnmt.data.demo import demo_pairs
from tfnmt.evaluation.faults import omissions, repeats

SOURCES, TARGETS = map(list, zip(*demo_pairs(60), strict=True))
WORSE = [target[:6] + "<script>x</script>" for target in TARGETS]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, lines in {
        "source": SOURCES,
        "a": TARGETS,
        "b": TARGETS[::-1],
        "worse": WORSE,
        "short": WORSE[1:],
    }.items():
        (tmp_path / name).write_text("\n".join(lines) + "\n")


def test_json_equals_sacrebleu_and_chooses_zh(capsys):
    call("evaluate", "--hypotheses", "worse", "--references", "a", "b", "--json")
    result = json.loads(capsys.readouterr().out)
    expected = sacrebleu.corpus_bleu(WORSE, [TARGETS, TARGETS[::-1]], tokenize="zh")
    assert [result["bleu"], result["brevity_penalty"], *result["precisions"]] == pytest.approx(
        [expected.score, expected.bp, *expected.precisions]
    )
    assert result["chrf"] == pytest.approx(sacrebleu.corpus_chrf(WORSE, [TARGETS, TARGETS[::-1]]).score)
    assert result["signature"].startswith("nrefs:2|case:mixed|eff:no|tok:zh") and 0 < result["bleu_interval"] < 10


def test_a_model_against_a_baseline_with_a_report(trained, tmp_path, capsys):
    model = trained / "saved_models/demo"
    call(
        "evaluate",
        "--hypotheses",
        "worse",
        "--model",
        model,
        "--source",
        "source",
        "--references",
        "a",
        "--json",
        "--report",
        "r.html",
    )
    baseline, ours = json.loads(capsys.readouterr().out)["systems"]
    assert ours["bleu"] > 90 > baseline["bleu"] and ours["bleu_p_value"] < 0.01
    page = (tmp_path / "r.html").read_text()
    assert "&lt;script&gt;" in page and "<script" not in page and 'class="heat"' in page


def test_files_of_different_lengths_are_refused():
    with pytest.raises(UserError, match="a has 60 sentences but short has 59"):
        call("evaluate", "--hypotheses", "short", "--references", "a")


def test_repeats_and_omissions_are_judged_against_the_references():
    reference = list("abcdefghab")
    assert [repeats(list(text), [reference]) for text in ("abab", "ababab", "acc")] == [0, 2, 1]
    assert [omissions(list(text), [reference]) for text in ("abcdefgh", "abc")] == [0, 7]
