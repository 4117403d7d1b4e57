"""Run folders, opened as the model that their export would be."""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from tfnmt.inference.contract import Arrays
from tfnmt.inference.signatures import signatures
from tfnmt.runs.folder import Run
from tfnmt.runs.restore import translator_of


class RunModel:
    """It stays on the CPU: search is thousands of tiny operations, and a GPU would only wait for each."""

    def __init__(self, functions: dict[str, Callable]) -> None:
        self.signatures = functions

    @classmethod
    def of(cls, run: Run, search: dict[str, Any]) -> RunModel:
        with tf.device("CPU"):
            return cls(signatures(translator_of([run], search), run.languages))

    def predict(self, signature: str, inputs: Arrays, outputs: Sequence[str] = ()) -> Arrays:
        with tf.device("CPU"):
            found = self.signatures[signature](**inputs)
        return {name: found[name].numpy() for name in outputs or found}

    def close(self) -> None:
        """There is nothing to release."""
