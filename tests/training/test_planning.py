import time
from types import SimpleNamespace

from tfnmt.data.demo import demo_pairs
from tfnmt.runs.folder import Run
from tfnmt.training import planning
from tfnmt.training.request import Request


def test_minutes_are_planned_from_the_machines_speed_and_a_resume_keeps_the_plan(tmp_path, monkeypatch):
    corpus = tmp_path / "pairs.tsv"
    corpus.write_text("".join(f"{source}\t{target}\n" for source, target in demo_pairs(2000)))

    def planned(name, tokens_a_second):
        probe = SimpleNamespace(tokens_a_second=lambda batch: tokens_a_second, tracing_seconds=1, step_seconds=0.1)
        monkeypatch.setattr(planning, "SpeedProbe", lambda *_: probe)
        request = Request.of({"train": corpus, "minutes": 10, "name": name, "runs_dir": tmp_path / "runs"})
        planning.create_run(request, planning.Cluster(), time.monotonic())
        return Run(request.run.folder), request.given

    (slow, given), (fast, _) = planned("slow", 200), planned("fast", 20_000)
    assert (slow.record.tokens_a_minute, fast.record.tokens_a_minute) == (12_000, 1_200_000)
    assert slow.settings.model.dropout < fast.settings.model.dropout and fast.settings.model.consistency
    assert slow.settings.training.precision != "auto"
    assert planning.settings_to_resume(slow, given | {"precision": "auto"}) == slow.settings
