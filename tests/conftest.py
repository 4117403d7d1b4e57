import os
from pathlib import Path

import pytest
from hypothesis import Phase, settings

import tfnmt
from tests.commands import TINY, run
from tfnmt.base import runtime

runtime.start()
# Shrinking a failure would call a model thousands of times.
settings.register_profile("seeded", derandomize=True, phases=[Phase.explicit, Phase.generate], deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A folder with runs/demo and saved_models/demo/1, which translate the demo grammar well."""
    folder = Path(os.environ.get("TFNMT_TRAINED") or tmp_path_factory.mktemp("trained"))
    if not (folder / "fit.log").exists():  # TFNMT_TRAINED keeps it from one test run to the next
        folder.mkdir(exist_ok=True)
        result = run("fit", "--steps", "300", *TINY, cwd=folder)
        assert result.returncode == 0, result.stderr
        (folder / "fit.log").write_text(result.stderr)
    return folder


@pytest.fixture(scope="session")
def exported(trained):
    with tfnmt.load(trained / "saved_models/demo") as translator:
        yield translator


@pytest.fixture
def shared_data():
    if not os.environ.get("TFNMT_DATA"):
        pytest.skip("TFNMT_DATA does not name the public corpora")
    return Path(os.environ["TFNMT_DATA"])
