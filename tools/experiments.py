"""Training runs for measurements: as `fit` trains them, in this process, with no export."""

from pathlib import Path
from typing import Any

import tfnmt
from tfnmt import fit
from tfnmt.base import runtime
from tfnmt.runs.folder import Run


def trained(folder: Path, *arguments: Any) -> Run:
    """The run in `folder` with these flags of `fit`. One that is already there is not trained again."""
    settings = fit.parse([str(argument) for argument in arguments])
    runtime.start()
    runtime.tune_for_training()
    return tfnmt.train(**settings, runs_dir=folder.parent, name=folder.name, export_dir=folder / "none", export=False)
