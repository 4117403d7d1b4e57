"""All of a run's settings: what the user gave, over a preset, over what the corpus suggests."""

import difflib
import tomllib
from collections.abc import Collection
from dataclasses import Field, asdict, dataclass, fields
from pathlib import Path
from typing import Any

from tfnmt.base.errors import UserError
from tfnmt.config.model import ModelConfig
from tfnmt.config.reading import FormatConfig
from tfnmt.config.schema import Config, unwrap
from tfnmt.config.search import SearchConfig
from tfnmt.config.training import DataConfig, RunConfig, TrainingConfig
from tfnmt.formats.lines import read_lines

CLASSIC = {"lexical_shortcut": False, "normalise_keys": False, "softmax_samples": 0, "consistency": 0.0}
CLASSIC |= {"word_vectors": False}
PRESETS: dict[str, dict[str, Any]] = {
    "sutskever": CLASSIC
    | {"cell": "lstm", "attention": "none", "input_feeding": False}
    | {"bidirectional": False, "reverse_source": True, "encoder_layers": 2, "decoder_layers": 2},
    "bahdanau": CLASSIC | {"cell": "gru", "attention": "additive", "query": "previous", "input_feeding": False},
    "luong": CLASSIC | {"cell": "lstm", "attention": "multiplicative", "query": "current", "input_feeding": True},
}


def pick[C: Config](kind: type[C], values: dict[str, Any]) -> C:
    """The config of this kind that `values` describe."""
    return kind(**{field.name: values[field.name] for field in fields(kind) if field.name in values})


@dataclass(frozen=True)
class Settings:
    data: DataConfig
    reading: FormatConfig
    model: ModelConfig
    training: TrainingConfig
    search: SearchConfig

    @classmethod
    def of(cls, values: dict[str, Any]) -> Settings:
        return cls(*(pick(kind, values) for kind in KINDS))  # type: ignore[arg-type]

    def values(self) -> dict[str, Any]:
        return {name: value for group in asdict(self).values() for name, value in group.items()}


KINDS = (DataConfig, FormatConfig, ModelConfig, TrainingConfig, SearchConfig)
DECLARED: dict[str, Field] = {field.name: field for kind in (RunConfig, *KINDS) for field in fields(kind)}


def marked(mark: str) -> set[str]:
    """The names of the settings that were declared with this mark, such as "path". See `setting`."""
    return {name for name, field in DECLARED.items() if field.metadata[mark]}


def suggestion(name: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(name, known, 1)
    return f" Did you mean {close[0]}?" if close else ""


def as_declared(name: str, value: Any) -> Any:
    """A value as Python or TOML may give it, in its setting's own type: paths as text, and one file as a list."""
    if unwrap(DECLARED[name].type)[0] is tuple and isinstance(value, str | Path):
        return [str(value)]
    return str(value) if isinstance(value, Path) else value


def with_preset(given: dict[str, Any], preset: str | None) -> dict[str, Any]:
    """The given settings over a preset's, with those that they imply."""
    values = PRESETS[preset] | given if preset else dict(given)
    if not values.get("init_from"):  # a parent has all its sizes already
        if values.get("hidden_size"):  # it sizes the decoder too, unless that is set apart
            values.setdefault("decoder_size", values["hidden_size"])
        elif values.get("decoder_size") and values.get("attention") == "dot":
            values["hidden_size"] = values["decoder_size"]
    if values.get("optimizer") == "adadelta":
        values = {"learning_rate": 1.0, "weight_decay": 0.0} | values
    return values


def read_config(path: Path) -> dict[str, Any]:
    """A TOML file's keys, which are the flags' names with either - or _."""
    try:
        table = tomllib.loads("\n".join(read_lines(path)))
    except tomllib.TOMLDecodeError as error:
        hint = " Write a path with backslashes in 'single quotes'." if "\\" in str(error) or "hex" in str(error) else ""
        raise UserError(f"{path} is not valid TOML: {error}.{hint}") from error
    if not table:
        raise UserError(f"{path} holds no settings.")
    values = {}
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        if isinstance(value, dict):
            raise UserError(f"{path} has a section [{key}]. Put every key at the top level.")
        if name not in DECLARED:
            raise UserError(f"{path} has an unknown key {key!r}.{suggestion(name, DECLARED)}")
        if name in values:
            raise UserError(f"{path} sets {name} twice.")
        values[name] = value
    return values
