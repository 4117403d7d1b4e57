"""How a request fails, in any protocol."""

from grpc import StatusCode


class Refusal(Exception):
    """A request that gets no result. `code` is gRPC's, and HTTP maps it to a status as TF Serving does."""

    def __init__(self, message: str, code: StatusCode = StatusCode.INVALID_ARGUMENT) -> None:
        super().__init__(message)
        self.code = code
