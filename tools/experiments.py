"""Training runs for measurements: as `fit` trains them, in this process, with no export."""

import time
from pathlib import Path
from typing import Any

from tfnmt import fit
from tfnmt.base import runtime
from tfnmt.config.resolve import Settings
from tfnmt.data.fingerprint import fingerprint
from tfnmt.runs.folder import Run


def trained(folder: Path, *arguments: Any) -> Run:
    """The run in `folder` with these flags of `fit`. One that is already there is not trained again."""
    _, given = fit.parse([str(argument) for argument in arguments])
    runtime.start()
    runtime.tune_for_training()
    from tfnmt.training.distribute import Cluster
    from tfnmt.training.workflow import prepare_and_train

    run, data = Run(folder), fingerprint(Settings.of(given).data)
    with run.locked():
        if run.exists():
            run.check_same(given, data)
        prepare_and_train(run, given, data, Cluster(), time.monotonic())
    return run
