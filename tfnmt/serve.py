"""Answer TF Serving's gRPC calls, for development and where its binary is not at hand.

  tfnmt serve saved_models --port 8500

In production, run TF Serving itself on the same folder.
"""

import signal
import threading
from collections.abc import Sequence
from pathlib import Path

from tfnmt.base import runtime
from tfnmt.base.errors import UserError
from tfnmt.cli.arguments import Parser, given_of, run_command
from tfnmt.config.serving import ServerConfig

DRAIN_SECONDS = 30


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("serve", __doc__)
    parser.add_argument(
        "models",
        type=Path,
        nargs="?",
        default=Path("saved_models"),
        help="a folder of models, or one model's",
    )
    parser.add_settings(ServerConfig)
    arguments = parser.parse_args(argv)
    config = ServerConfig(**given_of(ServerConfig, arguments))
    if not arguments.models.is_dir():
        raise UserError(
            f"{arguments.models} is not a folder. Give the one that fit exported into, such as saved_models."
        )

    runtime.start(only_translating=True)
    from tfnmt.base.console import note
    from tfnmt.serving.registry import Registry
    from tfnmt.serving.server import start_server

    registry = Registry(arguments.models)
    registry.refresh()
    if not registry.live:
        raise UserError(f"{arguments.models} has no model that loads. It should hold NAME/VERSION/saved_model.pb.")
    registry.watch()
    server, port = start_server(registry, config)
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    for name in registry.live:
        print(f"grpc://{config.host}:{port}/{name}", flush=True)
    stopping.wait()
    note("Finishing the requests in hand.")
    server.stop(DRAIN_SECONDS).wait()


if __name__ == "__main__":
    run_command(main)
