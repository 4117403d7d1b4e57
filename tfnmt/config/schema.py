"""How a setting is declared and checked."""

import math
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, Literal, get_args, get_origin

from tfnmt.base.errors import UserError


def setting(
    default: Any,
    help: str,
    *,
    least: float | None = None,
    below: float | None = None,
    before: Any = MISSING,
    tunable: bool = False,
    free: bool = False,
    path: bool = False,
) -> Any:
    """Declare a field of a `Config`.

    Args:
        least, below: The range of a number.
        before: For a setting that stored runs may lack, the value that they ran with.
        tunable: A model setting that changes no weight's shape or meaning, so fine-tuning may change it.
        free: It may change when a run is resumed.
        path: It names local files, so it stays out of exports, and a run compares their content instead.
    """
    marks = {"before": before, "tunable": tunable, "free": free, "path": path}
    return field(default=default, metadata={"help": help, "least": least, "below": below} | marks)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def unwrap(annotation: Any) -> tuple[Any, tuple]:
    """The type of a setting's values, and its choices if it has any."""
    if type(None) in get_args(annotation):
        return unwrap(get_args(annotation)[0])
    if get_origin(annotation) is Literal:
        return str, get_args(annotation)
    return get_origin(annotation) or annotation, ()


@dataclass(frozen=True, kw_only=True)
class Config:
    """Checks each field against its declared type, choices and range."""

    def __post_init__(self) -> None:
        for declared in fields(self):
            name, value = flag(declared.name), getattr(self, declared.name)
            if value is None and declared.default is None:
                continue
            kind, choices = unwrap(declared.type)
            least, below = declared.metadata["least"], declared.metadata["below"]
            if choices and value not in choices:
                raise UserError(f"{name} must be one of {', '.join(choices)}, got {value!r}.")
            if type(value) is not kind and (kind, type(value)) not in ((float, int), (tuple, list)):
                wanted = {int: "a whole number", float: "a number", bool: "true or false", tuple: "a list"}
                raise UserError(f"{name} must be {wanted.get(kind, 'text')}, got {value!r}.")
            if kind is tuple:
                object.__setattr__(self, declared.name, tuple(map(str, value)))
            if kind is float and not math.isfinite(value):
                raise UserError(f"{name} must be a finite number, got {value}.")
            if least is not None and value < least:
                raise UserError(f"{name} must be at least {least}, got {value}.")
            if below is not None and value >= below:
                raise UserError(f"{name} must be less than {below}, got {value}.")
        for broken, reason in self.conflicts():
            if broken:
                raise UserError(reason)

    def conflicts(self) -> list[tuple[Any, str]]:
        """Combinations that make no sense, each with whether it is present and the reason."""
        return []
