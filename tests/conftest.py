import os
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import Phase, settings

import tfnmt
from tests.commands import TINY, run
from tfnmt.base import runtime

runtime.start()
# Shrinking a failure would call a model thousands of times.
settings.register_profile(
    "seeded", derandomize=True, phases=[Phase.explicit, Phase.generate], deadline=None, max_examples=25, database=None
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Files that need the demo model go first, and so to one worker. The others have work while it trains."""
    needing = {item.path for item in items if "trained" in item.fixturenames}
    items.sort(key=lambda item: item.path not in needing)


@pytest.fixture(scope="session")
def trained(tmp_path_factory, worker_id):
    """A folder with runs/demo and saved_models/demo/1, which translate the demo grammar well."""
    base = tmp_path_factory.getbasetemp()
    shared = base if worker_id == "master" else base.parent  # by all of xdist's workers
    folder = Path(os.environ.get("TFNMT_TRAINED") or shared / "trained")  # which keeps it for the next test run
    with FileLock(f"{folder}.lock"):
        if not (folder / "fit.log").exists():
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
