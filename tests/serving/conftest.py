import pytest

from tfnmt.config.serving import ServerConfig
from tfnmt.serving.registry import Registry
from tfnmt.serving.server import server


@pytest.fixture(scope="session")
def registry(trained):
    registry = Registry(trained / "saved_models/demo")
    registry.refresh()
    return registry


@pytest.fixture(scope="session")
def addresses(registry):
    """The demo model's over gRPC, and the server's over HTTP."""
    with server(registry, ServerConfig(port=0, http_port=0, http_names=("mt.example.test",))) as addresses:
        yield addresses
