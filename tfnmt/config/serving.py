"""The settings of servers and their clients."""

from dataclasses import dataclass

from tfnmt.config.schema import Config, setting


@dataclass(frozen=True, kw_only=True)
class ClientConfig(Config):
    """Remote models"""

    timeout: float = setting(120.0, "seconds allowed for each request", least=0.001)
    tls: bool = setting(False, "connect with TLS")
    tls_ca: str | None = setting(None, "PEM file of the authority to trust; implies --tls")


@dataclass(frozen=True, kw_only=True)
class ServerConfig(Config):
    """Server"""

    host: str = setting("127.0.0.1", "address to listen on; 0.0.0.0 opens the server to the network")
    port: int = setting(8500, "port to listen on; 0 picks a free one", least=0, below=65_536)
    max_batch_size: int = setting(256, "the most rows in a request or a merged batch", least=1)
    max_queued_rows: int = setting(1024, "rows that may wait before requests are refused", least=1)
