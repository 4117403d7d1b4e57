"""What all commands share: flags made from the settings, and errors without tracebacks."""

import argparse
import os
import signal
import sys
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, NoReturn

from tfnmt.base.errors import Interrupted, UserError
from tfnmt.config.schema import Config, flag, unwrap

MODEL_HELP = "a run's folder, an export's folder, or grpc://HOST:PORT/NAME"


class ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        from importlib.metadata import version  # slow to import, so only when asked

        print("tfnmt", version("tfnmt"))
        parser.exit()


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str | None) -> None:
        super().__init__(
            f"tfnmt {command}".strip(),
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
            suggest_on_error=True,
        )
        self.add_argument("--version", action=ShowVersion, nargs=0, default=argparse.SUPPRESS, help="show the version")

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. See {self.prog} --help.")

    def add_settings(self, kind: type[Config], only: Sequence[str] = (), fitted: Sequence[str] = ()) -> None:
        """A flag for each field. Those not given stay out of the result, so a default lives only in `kind`."""
        group = self.add_argument_group(kind.__doc__)
        for field in fields(kind):
            if only and field.name not in only:
                continue
            value_type, choices = unwrap(field.type)
            default = "fitted to the corpus" if field.name in fitted else field.default
            options: dict[str, Any] = {"type": value_type, "choices": choices or None}
            options["metavar"] = (
                None if choices else {int: "N", float: "X"}.get(value_type, field.name.split("_")[-1].upper())
            )
            if value_type is bool:
                options = {"action": argparse.BooleanOptionalAction}
            elif value_type is tuple:
                options |= {"type": str, "nargs": "+", "action": "extend"}
            explanation = field.metadata["help"] + ("" if default in (None, ()) else f" (default: {default})")
            group.add_argument(flag(field.name), default=argparse.SUPPRESS, help=explanation, **options)


def given_of(kind: type[Config], arguments: argparse.Namespace) -> dict[str, Any]:
    """The settings of this kind that were given, once checked."""
    values = {field.name: getattr(arguments, field.name) for field in fields(kind) if field.name in arguments}
    kind(**values)
    return values


def check_readable(*paths: Path | None) -> None:
    for path in filter(None, paths):
        if not path.exists() or path.is_dir():
            raise UserError(f"{path} {'is a folder, not a file' if path.is_dir() else 'does not exist'}.")


def check_models(*models: str) -> None:
    """Refuse a mistyped model before TensorFlow takes its seconds to load."""
    for model in models:
        if not model.startswith("grpc://") and not Path(model).exists():
            raise UserError(f"{model} does not exist. A model is {MODEL_HELP}.")


def check_writable(*paths: Path | None) -> None:
    for path in filter(None, paths):
        if path.is_dir() or not path.parent.is_dir():
            raise UserError(
                f"{path} {'is a folder, not a file' if path.is_dir() else 'is in a folder that does not exist'}."
            )


def run_command(main: Callable[[Sequence[str] | None], None], argv: Sequence[str] | None = None) -> NoReturn:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        main(argv)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (UserError, OSError) as error:
        fail(f"error: {error}", 2)
    except Interrupted as stop:
        fail(str(stop), 128 + stop.signal)
    except KeyboardInterrupt:
        fail("Interrupted.", 128 + signal.SIGINT)
    sys.exit(0)


def fail(message: str, status: int) -> NoReturn:
    from tfnmt.base.console import note

    note(message)
    sys.exit(status)
