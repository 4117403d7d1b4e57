"""Run folders, opened as the model that their export would be."""

from collections.abc import Sequence
from typing import Any

from tfnmt.exporting.session import Arrays
from tfnmt.inference.signatures import signatures
from tfnmt.runs.folder import Run
from tfnmt.runs.restore import translator_of


class RunModel:
    def __init__(self, run: Run, search: dict[str, Any]) -> None:
        self.functions = signatures(translator_of([run], search), run.languages)

    def predict(self, signature: str, inputs: Arrays, outputs: Sequence[str] = ()) -> Arrays:
        return {name: tensor.numpy() for name, tensor in self.functions[signature](**inputs).items()}

    def close(self) -> None:
        """There is nothing to release."""
