import json
import subprocess
import sys

import pytest
import sacrebleu
from sacrebleu.significance import PairedTest

from tests.commands import ENVIRONMENT, call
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


def test_intervals_and_p_values_are_sacrebleus(tmp_path, capsys):
    similar = [*TARGETS[:3], *WORSE[3:]]
    (tmp_path / "similar").write_text("\n".join(similar))
    call("evaluate", "--hypotheses", "worse", "similar", "worse", "--references", "a", "--json")
    _, result, same = json.loads(capsys.readouterr().out)["systems"]
    metrics = {"bleu": sacrebleu.BLEU(tokenize="zh"), "chrf": sacrebleu.CHRF()}
    _, *scores = PairedTest([("worse", WORSE), ("similar", similar)], metrics, [TARGETS], "bs")()[1].values()
    for name, (_, expected) in zip(metrics, scores, strict=True):
        found = [result[name + suffix] for suffix in ("", "_interval", "_p_value")]
        assert found == pytest.approx([expected.score, expected.ci, expected.p_value], abs=1e-3)
    assert same["bleu_p_value"] == 1 and result["exact"] == 5


def test_text_files_are_scored_and_reported_without_tensorflow(tmp_path):
    (tmp_path / "words").write_text("Datei\nFehler\nBonbonbonbon\n")
    (tmp_path / "drafts").write_text("Datei\nFehlerfehler\nBonbonbonbon\n")
    script = "import sys; from tfnmt.evaluate import main; main(sys.argv[1:]); assert 'tensorflow' not in sys.modules"
    line = [sys.executable, "-c", script, "--hypotheses", "drafts", "--references", "words", "--report", "r.html"]
    printed = subprocess.run(line, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert "BLEU not shown" in printed and "66.7% exact, 1 likely repeats, 0 likely omissions" in printed
    page = (tmp_path / "r.html").read_text()
    assert "words:2" in page and ">0.0" not in page


def test_a_model_against_a_baseline_with_a_report(trained, tmp_path, capsys):
    systems = ["--hypotheses", "worse", "--model", trained / "saved_models/demo"]
    call("evaluate", *systems, "--source", "source", "--references", "a", "--json", "--report", "r.html")
    baseline, ours = json.loads(capsys.readouterr().out)["systems"]
    assert ours["bleu"] > 90 > baseline["bleu"] and ours["bleu_p_value"] < 0.01 and "bands" not in ours
    page = (tmp_path / "r.html").read_text()
    assert "&lt;script&gt;" in page and "<script" not in page and 'class="heat"' in page


def write_po(path, *entries):
    path.parent.mkdir(exist_ok=True)
    lines = [f'msgctxt "{context}"\nmsgid "{source}"\nmsgstr "{target}"\n' for context, source, target in entries]
    path.write_text("\n".join(['msgid ""\nmsgstr "Language: zh\\nContent-Type: text/plain; charset=UTF-8"\n', *lines]))


def test_a_folder_against_a_memory_by_band(trained, tmp_path, capsys):
    approved = [("verb", "Open", "打开"), ("state", "Open", "营业中")]
    write_po(tmp_path / "memory/app.po", *approved, ("", "The teacher bought three books.", "老师买了三本书。"))
    write_po(tmp_path / "next/app.po", *approved, ("", "The teacher bought two books.", "老师买了两本书。"))
    write_po(tmp_path / "next/shop.po", ("", SOURCES[0], TARGETS[0]), ("", "Quarterly figures", "季度数据"))
    model = trained / "saved_models/demo"
    call("evaluate", "--model", model, "--memory", "memory", "--test", "next", "--json", "--report", "r.html")
    result = json.loads(capsys.readouterr().out)
    bands = result["bands"]
    assert {name: band["strings"] for name, band in bands.items()} == {"known": 2, "close": 1, "new": 2, "all": 5}
    assert bands["known"]["exact"] == bands["known"]["copy_exact"] == 100 and bands["all"]["copy_exact"] == 40
    assert bands["close"]["copy_chrf"] == sacrebleu.corpus_chrf(["老师买了三本书。"], [["老师买了两本书。"]]).score
    assert 1 <= result["trained_on"] <= 2 and result["not_trained_on"]["strings"] == 5 - result["trained_on"]
    assert 'next/shop.po<td dir="auto">Quarterly figures' in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize("report", ["a", "worse", "source"])
def test_the_report_never_replaces_an_input(report):
    with pytest.raises(UserError, match="would overwrite"):
        call("evaluate", "--hypotheses", "worse", "--source", "source", "--references", "a", "--report", report)


def test_nor_a_file_in_a_folder(tmp_path):
    write_po(tmp_path / "next/app.po", ("", "Open", "打开"))
    with pytest.raises(UserError, match="would overwrite"):
        call("evaluate", "--hypotheses", "worse", "--test", "next", "--report", "next/app.po")


def test_files_of_different_lengths_are_refused():
    with pytest.raises(UserError, match="a has 60 sentences but short has 59"):
        call("evaluate", "--hypotheses", "short", "--references", "a")


def test_repeats_and_omissions_are_judged_against_the_references():
    reference = list("abcdefghab")
    assert [repeats(list(text), [reference]) for text in ("abab", "ababab", "acc")] == [0, 2, 1]
    chinese = ("继续继续工作", "映射的映射", "空间参考和空间参考", "一个模型和一个字段", "……")
    assert [repeats(list(text), [list("模型")]) for text in chinese] == [1, 1, 1, 0, 0]
    words = ["Fehlerfehler", "Zahlungszahlung", "Datei-Datei", "DOGOGOG", "verschiedenen", "10001000"]
    assert [repeats([word], [["Fehler"]]) for word in words] == [1, 1, 1, 1, 0, 0]
    assert repeats(["Wehwehwehchen", "Kindeskind", "sehr", "sehr"], [["sehr", "sehr", "wehwehweh", "Kindeskind"]]) == 0
    assert [omissions(list(text), [reference]) for text in ("abcdefgh", "abc")] == [0, 7]
