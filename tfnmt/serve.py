"""Answer as TF Serving does, for development and where its binary is not at hand, and as LibreTranslate does.

  tfnmt serve saved_models --port 8500 --http-port 8501

In production, run TF Serving itself on the same folder. Given its addresses, this is a gateway to it for
Weblate, OmegaT and other callers of LibreTranslate:

  tfnmt serve grpc://localhost:8500/en-de --http-port 5000
"""

import signal
import threading
from collections.abc import Sequence
from pathlib import Path

from tfnmt.base import runtime
from tfnmt.base.errors import UserError
from tfnmt.cli.arguments import Parser, given_of, run_command
from tfnmt.config.serving import ClientConfig, ServerConfig


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("serve", __doc__)
    explanation = "a folder of models, or one model's; or addresses such as grpc://HOST:PORT/NAME"
    parser.add_argument("models", nargs="*", default=["saved_models"], help=explanation)
    parser.add_settings(ServerConfig)
    parser.add_settings(ClientConfig)
    arguments = parser.parse_args(argv)
    config = ServerConfig(**given_of(ServerConfig, arguments))
    client = ClientConfig(**given_of(ClientConfig, arguments))
    folder, is_gateway = Path(arguments.models[0]), all(model.startswith("grpc://") for model in arguments.models)
    if is_gateway:
        if config.http_port is None:
            raise UserError("A gateway to another server answers only HTTP. Give --http-port.")
    elif len(arguments.models) > 1:
        raise UserError("Give one folder, which may hold several models, or else only grpc:// addresses.")
    elif not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Give the one that fit exported into, such as saved_models.")
    elif client != ClientConfig():
        raise UserError("--timeout, --tls and --tls-ca are for reaching a grpc:// address. This server has no TLS.")

    runtime.start(only_translating=True)
    from tfnmt.base.console import note
    from tfnmt.serving.server import gateway, server, watched

    with gateway(arguments.models, config, client) if is_gateway else server(watched(folder), config) as addresses:
        stopping = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopping.set())
        print(*addresses, sep="\n", flush=True)
        stopping.wait()
        note("Finishing the requests in hand.")


if __name__ == "__main__":
    run_command(main)
