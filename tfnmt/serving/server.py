"""Puts the parts together: a server of a folder of exports, or a gateway to models that TF Serving holds."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tfnmt.base.console import note
from tfnmt.base.errors import UserError
from tfnmt.base.runtime import cores
from tfnmt.client.remote import RemoteModel
from tfnmt.client.translator import Translator
from tfnmt.config.serving import ClientConfig, ServerConfig
from tfnmt.serving.batcher import Batcher
from tfnmt.serving.grpc_server import serving_grpc
from tfnmt.serving.http_server import serving_http
from tfnmt.serving.libretranslate import libretranslate_routes
from tfnmt.serving.registry import Registry, Served
from tfnmt.serving.rest import rest_routes
from tfnmt.serving.service import Service

DRAIN_SECONDS = 30
FEWEST_WORKERS = 2  # in a lane, so that no single request can hold it
GATEWAY_WORKERS = 8  # which only wait for the other server


def watched(folder: Path) -> Registry:
    registry = Registry(folder)
    registry.refresh()
    if not registry.live:
        raise UserError(f"{folder} has no model that loads. It should hold NAME/VERSION/saved_model.pb.")
    registry.watch()
    return registry


def note_unknown_languages(models: Mapping[str, Served]) -> None:
    for name, served in models.items():
        if not (served.source_lang and served.target_lang):
            note(f"/translate cannot offer {name}, which was trained without both --source-lang and --target-lang.")


@contextmanager
def server(registry: Registry, config: ServerConfig) -> Iterator[list[str]]:
    """Serve over gRPC, and HTTP if it has a port. Gives each model's gRPC address, and then the HTTP one."""
    service, batcher = Service(registry), Batcher(max(FEWEST_WORKERS, cores()), config)
    with ExitStack() as listening:
        port = listening.enter_context(serving_grpc(service, batcher, config, DRAIN_SECONDS))
        addresses = [f"grpc://{config.address(port)}/{name}" for name in registry.live]
        if config.http_port is not None:
            routes = rest_routes(service, batcher) + libretranslate_routes(lambda: registry.live, batcher)
            port = listening.enter_context(serving_http(routes, config, DRAIN_SECONDS))
            note_unknown_languages(registry.live)
            addresses.append(f"http://{config.address(port)}")
        yield addresses


@contextmanager
def gateway(addresses: Sequence[str], config: ServerConfig, client: ClientConfig) -> Iterator[list[str]]:
    """Answer LibreTranslate's routes from the models at these gRPC addresses. Gives the HTTP address."""
    models: dict[str, Served] = {}
    with ExitStack() as listening:
        for address in addresses:
            model = RemoteModel(address, client)
            listening.callback(model.close)
            if model.spec["name"] in models:
                raise UserError(f"Two addresses name the model {model.spec['name']}. Give each model once.")
            models[model.spec["name"]] = Served(model, *Translator(model).languages)
        routes = libretranslate_routes(lambda: models, Batcher(GATEWAY_WORKERS, config))
        port = listening.enter_context(serving_http(routes, config, DRAIN_SECONDS))
        note_unknown_languages(models)
        yield [f"http://{config.address(port)}"]
