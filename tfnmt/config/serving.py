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
    port: int = setting(8500, "port for gRPC; 0 picks a free one", least=0, below=65_536)
    http_port: int | None = setting(
        None, "port for TF Serving's REST routes and LibreTranslate's; 0 picks a free one", least=0, below=65_536
    )
    http_names: tuple[str, ...] = setting((), "domain names under which HTTP callers reach this server")
    max_batch_size: int = setting(256, "the most rows in a request or a merged batch", least=1)
    max_request_bytes: int = setting(1_000_000, "the most text in a request; wide beams count for more", least=1)
    max_queued_rows: int = setting(1024, "rows that may wait before requests are refused", least=1)
    max_seconds: float = setting(600.0, "the longest that a request may take, whatever its deadline", least=0.001)

    @property
    def max_message_bytes(self) -> int:
        """Room for the most text allowed, however it is escaped."""
        return min(max(1 << 20, 8 * self.max_request_bytes), 2**31 - 1)

    def address(self, port: int) -> str:
        return f"[{self.host}]:{port}" if ":" in self.host else f"{self.host}:{port}"
