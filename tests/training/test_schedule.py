import pytest

from tfnmt.runs.checkpoints import Progress
from tfnmt.training.callbacks.summaries import as_plain_text
from tfnmt.training.schedule import READ_AHEAD, Schedule


def rates(schedule, progress, seconds_a_step=1.0):
    found = []
    while progress.fraction < 1:
        found.append(schedule.rate(progress))
        progress.seconds += seconds_a_step
        schedule.advance(progress, seconds_a_step, reserve=100)
    return found


@pytest.mark.parametrize("length", [{"steps": 2000}, {"seconds": 2130}])
def test_the_rate_warms_holds_and_falls_to_nothing(length):
    found = rates(Schedule(peak_rate=1.0, intervals=5, **length), Progress(seconds=30))
    assert len(found) == 2000
    assert [found[step] for step in (49, 99, 590, 1300, 1999)] == pytest.approx([0.5, 1, 1, 0.5, 0], abs=0.001)


def test_a_short_run_still_reaches_its_peak():
    assert max(rates(Schedule(peak_rate=1.0, intervals=5, steps=20), Progress())) == 1


def test_a_stall_ends_the_run_after_a_short_decay():
    schedule = Schedule(peak_rate=1.0, intervals=12, steps=12_000, stops_early=True)
    scores = list(zip((1000, 2000, 3000, 4000), (20.0, 19.0, 20.0, 18.0), strict=True))
    assert not schedule.has_stalled(Progress(bleu=scores[:3])) and schedule.has_stalled(Progress(bleu=scores))
    found = rates(schedule, Progress(step=4000, fraction=1 / 3, stalled_at=4000))
    assert len(found) == 400 and found == sorted(found, reverse=True) and found[-1] < 0.01


def test_a_bleu_of_zero_is_no_stall():
    schedule = Schedule(peak_rate=1.0, intervals=12, steps=100, stops_early=True)
    assert not schedule.has_stalled(Progress(bleu=[(step, 0.0) for step in range(8)]))


def test_a_slow_start_still_leaves_a_quarter_of_the_time_to_train():
    assert len(rates(Schedule(peak_rate=1.0, intervals=5, seconds=120), Progress(seconds=100))) > 30


@pytest.mark.parametrize("length", [{"steps": 2000}, {"seconds": 2100}])
def test_a_run_ends_without_its_background(length):
    schedule, progress = Schedule(peak_rate=1.0, intervals=5, own_finish=0.2, **length), Progress()
    while progress.fraction < 1:
        progress.seconds += 1
        schedule.advance(progress, 1, reserve=100)
        schedule.end_background_when_due(progress)
    assert progress.background_until == pytest.approx(1600 + READ_AHEAD, abs=1)


def test_samples_stay_text_in_tensorboard():
    from tensorboard.plugin_util import markdown_to_safe_html

    page = markdown_to_safe_html(as_plain_text(("*a* <b>x</b>\n\n# h", "![i](http://a.org/i.png)", "</pre>`c`")))
    assert "*a* &lt;b&gt;x&lt;/b&gt; # h" in page and "![i](http://a.org/i.png)" in page and "&lt;/pre&gt;`c`" in page
