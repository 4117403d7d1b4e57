"""`tfnmt COMMAND` is `python -m tfnmt.COMMAND`."""

import importlib
from collections.abc import Sequence

from tfnmt.cli.arguments import Parser, run_command

COMMANDS = {
    "fit": "train a model and export it",
    "translate": "translate text, or fill PO, XLIFF and JSON files",
    "evaluate": "score translations",
    "export": "publish a run, or several as one ensemble",
    "serve": "answer gRPC and HTTP requests, for development",
}


def dispatch(argv: Sequence[str] | None) -> None:
    listing = "\n".join(f"  {name:<10} {job}" for name, job in COMMANDS.items())
    parser = Parser("", f"Neural machine translation with attention RNNs.\n\n{listing}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of the above")
    parser.add_argument("arguments", nargs="...", help="see tfnmt COMMAND --help")
    chosen = parser.parse_args(argv)
    importlib.import_module(f"tfnmt.{chosen.command}").main(chosen.arguments)


def main() -> None:
    run_command(dispatch)


if __name__ == "__main__":
    main()
