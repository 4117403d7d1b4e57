import gzip
import random
import re
from pathlib import Path

import pytest

from tfnmt.base.errors import UserError
from tfnmt.data.demo import demo_pairs
from tfnmt.data.inspection import Inspection
from tfnmt.formats.pairs import PairReader

SOURCES, TARGETS = map(list, zip(*demo_pairs(3000), strict=True))


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def verdict(paths, may_stop=True, **reading):
    inspection = Inspection(PairReader(paths, **reading))
    assert sum(1 for _ in inspection)
    return inspection.verdict(may_stop)


def written(sources, targets, name="a"):
    paths = [Path(f"{name}.en"), Path(f"{name}.zh")]
    for path, lines in zip(paths, (sources, targets), strict=True):
        path.write_text("".join(f"{line}\n" for line in lines))
    return paths


def slipped_line(paths):
    with pytest.raises(UserError, match="is out of line") as refusal:
        verdict(paths)
    return int(re.search(r"about line ([\d,]+)", str(refusal.value))[1].replace(",", ""))


def test_a_sound_corpus_passes_in_any_order():
    assert verdict(written(SOURCES, TARGETS)) == []
    by_length = sorted(zip(SOURCES, TARGETS, strict=True), key=lambda pair: len(pair[0]))
    assert verdict(written(*zip(*by_length, strict=True))) == []


@pytest.mark.parametrize(("line", "lost"), [(0, 1), (1500, 1), (2800, 1), (700, 3)])
def test_a_slip_is_found_near_its_line_on_either_side(line, lost):
    def losing(side):
        return side[:line] + side[line + lost :] + side[:lost]

    assert slipped_line(written(SOURCES, losing(TARGETS))) == pytest.approx(line, abs=10)
    assert slipped_line(written(losing(SOURCES), TARGETS)) == pytest.approx(line, abs=10)


def test_lines_are_counted_within_each_file_and_with_the_blank_ones():
    blank = [""] * 100
    second = written(blank + SOURCES[1000:], blank + TARGETS[1000:2000] + TARGETS[2001:] + ["完"], "b")
    assert slipped_line(written(SOURCES[:1000], TARGETS[:1000]) + second) == pytest.approx(1100, abs=10)


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        ([source.lower().replace(".", " .") for source in SOURCES], "3,000 of 3,000 translations are identical"),
        (SOURCES[::-1], "in the same language"),
        (TARGETS[:1000] + random.Random(0).sample(TARGETS, 2000), "from about line 1,001, .* different orders"),
    ],
)
def test_a_corpus_that_cannot_be_meant_stops_unless_the_user_insists(targets, message):
    with pytest.raises(UserError, match=f"{message}.* --no-check-corpus"):
        verdict(written(SOURCES, targets))
    assert re.search(message, verdict(written(SOURCES, targets), may_stop=False)[0])


def test_rewriting_in_one_language_and_one_bad_file_of_many_only_warn():
    by_length = {len(source): source for source, _ in demo_pairs(4000)[3000:]}
    same_lengths = [by_length.get(len(source), source) for source in SOURCES]
    assert "same language" in verdict(written(SOURCES, same_lengths))[0]
    assert "b.zh: 50 of 50" in verdict(written(SOURCES, TARGETS) + written(SOURCES[:50], SOURCES[:50], "b"))[0]


def test_multi30k_passes_and_a_lost_line_in_it_is_found(shared_data):
    paths = [shared_data / f"multi30k/train.{language}.gz" for language in ("en", "de")]
    assert verdict(paths) == []
    sources, targets = (gzip.decompress(path.read_bytes()).decode().split("\n")[:-1] for path in paths)
    assert slipped_line(written(sources, [*targets[:14_500], *targets[14_501:], "Ende."])) == pytest.approx(
        14_501, abs=10
    )
