"""What the user has asked to train, checked as far as it can be without TensorFlow."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tfnmt.base.errors import UserError
from tfnmt.config.resolve import DECLARED, Settings, as_declared, marked, pick, suggestion, with_preset
from tfnmt.config.schema import flag
from tfnmt.config.training import LENGTHS, DataConfig, RunConfig
from tfnmt.data.demo import write_demo
from tfnmt.data.fingerprint import Fingerprint
from tfnmt.exporting import model_card
from tfnmt.runs.folder import Run

DEMO = {"embedding_size": 96, "hidden_size": 96, "dropout": 0.05, "learning_rate": 0.008, "vocabulary_size": 620}
DEMO_STEPS = 400


@dataclass(frozen=True)
class Request:
    run: Run
    base: Path  # the folder of the model's versions
    given: dict[str, Any]  # the user's own settings, as JSON would hold them
    inherited: dict[str, Any]  # from the run that is fine-tuned
    fingerprint: Fingerprint
    is_demo: bool

    @classmethod
    def of(cls, values: dict[str, Any]) -> Request:
        """From any settings of `fit`, by name."""
        for name in values.keys() - DECLARED.keys():
            raise UserError(f"There is no setting {name!r}.{suggestion(name, DECLARED)}")
        values = {name: as_declared(name, value) for name, value in values.items() if value not in (None, (), [])}
        place = pick(RunConfig, values)
        given = {name: value for name, value in values.items() if not hasattr(place, name)}
        data = pick(DataConfig, given)
        is_demo = not data.train
        if is_demo:
            given = DEMO | given | ({} if given.keys() & set(LENGTHS) else {"steps": DEMO_STEPS})
        given = with_preset(given, place.preset)
        name = place.name or ("demo" if is_demo else "model")
        run = Run(Path(place.runs_dir) / name)

        check_apart(data, place)
        # A run that has begun needs its parent no more.
        inherited = inheritance(run if run.exists() else Run(Path(data.init_from)), given) if data.init_from else {}
        checked = Settings.of(inherited | given).values()
        given = json.loads(json.dumps({name: checked[name] for name in given}))
        if is_demo:
            given["train"] = [str(write_demo(run.cache / "demo.tsv"))]
        fingerprint = Fingerprint.of(pick(DataConfig, given))
        return cls(run, Path(place.export_dir) / name, given, inherited, fingerprint, is_demo)

    @property
    def settings(self) -> Settings:
        """With defaults where the run will have fitted values."""
        return Settings.of(self.inherited | self.given)

    def has_work(self) -> bool:
        """False if the run is finished. Refuses a name that another run or its model has."""
        if self.run.exists():
            self.run.check_same(self.given, self.fingerprint)
        if self.run.outcome:
            self.run.check_has_checkpoint()
            return False
        model_card.check_own(self.base, self.run)
        return True


def check_apart(data: DataConfig, place: RunConfig) -> None:
    """What a run writes inside a folder of its corpus would be read as part of that, the next time."""
    for folder in data.train + data.valid + data.background:
        for option, written in (("--runs-dir", place.runs_dir), ("--export-dir", place.export_dir)):
            if Path(written).resolve().is_relative_to(Path(folder).resolve()):
                raise UserError(f"{written} is inside the corpus's folder {folder}. Choose another {option}.")


def inheritance(parent: Run, given: dict[str, Any]) -> dict[str, Any]:
    """The settings that fine-tuning takes from `parent`: the model's shape, which must stay, and how it searches."""
    shape = {name: value for name, value in asdict(parent.settings.model).items() if name not in marked("tunable")}
    shape["decoder_size"] = parent.settings.model.state_size
    for name in sorted(shape.keys() & given.keys()):
        if given[name] != shape[name]:
            raise UserError(
                f"{parent.folder} has {flag(name)} {shape[name]}; fine-tuning cannot make it {given[name]}."
            )
    return shape | asdict(parent.search)
