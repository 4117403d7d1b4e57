from pathlib import Path

import pytest

from tfnmt.base.errors import UserError
from tfnmt.base.files import check_outputs


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model").mkdir()
    for name in ("a.po", "b.po", "model/run.json"):
        Path(name).write_text(name)
    Path("soft.po").symlink_to("a.po")
    Path("hard.po").hardlink_to("a.po")


@pytest.mark.parametrize("output", ["a.po", "model/../a.po", "soft.po", "hard.po", "model/run.json"])
def test_no_name_of_an_input_is_an_output(output):
    with pytest.raises(UserError, match="would overwrite"):
        check_outputs([None, Path(output)], [Path("a.po"), None, Path("model")])


def test_other_outputs_pass_unless_two_are_one():
    null = Path("/dev/null")
    check_outputs([Path("b.po"), Path("model/new.html"), null, null], [Path("a.po"), Path("model"), null])
    with pytest.raises(UserError, match="Two outputs"):
        check_outputs([Path("new.html"), Path("model/../new.html")], [])


def test_a_document_may_be_filled_in_place_but_not_over_another():
    a, b = Path("a.po"), Path("b.po")
    check_outputs([], [a], filled=[(a, a), (b, Path("new.po"))])
    with pytest.raises(UserError, match="would overwrite the input b"):
        check_outputs([], [], filled=[(a, b), (b, Path("new.po"))])
