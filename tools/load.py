"""Load a server on this machine with one-sentence requests, and report throughput and latency.

python -m tools.load en-de sentences.txt --port 8500 --callers 1 16 64 --requests 1000
python -m tools.load en-de sentences.txt --port 8500 --http-port 8501 --callers 16
python -m tools.load en-de sentences.txt --port 8500 --heavy --seconds 20

With --http-port, each round is run over gRPC and then over REST. With --heavy, one caller sends each of the
heaviest requests that the default limits allow, while another sends one sentence after another.
Nothing is retried, so that every lost request shows.
"""

import argparse
import http.client
import itertools
import json
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from tfnmt.base import runtime
from tfnmt.config.search import MAX_BEAM_SIZE, MAX_ROW_BYTES
from tfnmt.config.serving import ServerConfig
from tfnmt.formats.lines import read_lines

HOST = "127.0.0.1"
MOST_REQUESTS, MOST_CALLERS = 100_000, 512
ANSWERED = "answered"

Timed = tuple[str, float]  # a request's outcome, and its seconds


class GrpcCaller:
    def __init__(self, port: int, model: str) -> None:
        import grpc
        from tensorflow_serving.apis import prediction_service_pb2_grpc

        channel = grpc.insecure_channel(f"{HOST}:{port}", [("grpc.max_receive_message_length", -1)])
        self.model, self.stub = model, prediction_service_pb2_grpc.PredictionServiceStub(channel)

    def __call__(self, texts: Sequence[str], beam_size: int | None = None, seconds: float = 30) -> str:
        """The outcome of a request, which goes to `detailed` if it has a beam size."""
        import grpc
        from tensorflow_serving.apis import predict_pb2

        shape = {"tensor_shape": {"dim": [{"size": len(texts)}]}}
        inputs: dict = {"text": shape | {"dtype": "DT_STRING", "string_val": [text.encode() for text in texts]}}
        if beam_size:
            inputs["beam_size"] = shape | {"dtype": "DT_INT32", "int_val": [beam_size] * len(texts)}
        spec = {"name": self.model, "signature_name": "detailed" if beam_size else ""}
        try:
            response = self.stub.Predict(predict_pb2.PredictRequest(model_spec=spec, inputs=inputs), timeout=seconds)
        except grpc.RpcError as error:
            return error.code().name
        return f"{ANSWERED} by version {response.model_spec.version.value}"


class HttpCaller:
    """Each thread keeps its own connection open."""

    def __init__(self, port: int, model: str) -> None:
        self.port, self.model, self.local = port, model, threading.local()

    def __call__(self, texts: Sequence[str], beam_size: int | None = None, seconds: float = 30) -> str:
        inputs = {"text": texts, "beam_size": [beam_size] * len(texts)}
        body = {"signature_name": "detailed", "inputs": inputs} if beam_size else {"instances": texts}
        return self.post(f"/v1/models/{self.model}:predict", body, seconds)

    def post(self, path: str, body: dict, seconds: float = 30) -> str:
        if not hasattr(self.local, "connection"):
            self.local.connection = http.client.HTTPConnection(HOST, self.port, timeout=seconds)
        connection = self.local.connection
        try:
            connection.request("POST", path, json.dumps(body).encode(), {"Content-Type": "application/json"})
            response = connection.getresponse()
            response.read()
        except OSError as error:
            connection.close()
            return type(error).__name__
        return ANSWERED if response.status == 200 else f"HTTP {response.status}"


Caller = GrpcCaller | HttpCaller


def timed(request: Callable[[], str]) -> Timed:
    began = time.perf_counter()
    return request(), time.perf_counter() - began


def summary(results: list[Timed], elapsed: float) -> dict:
    report: dict = {"outcomes": Counter(outcome for outcome, _ in results)}
    for name, answered in ((ANSWERED, True), ("refused", False)):
        if latencies := [latency for outcome, latency in results if outcome.startswith(ANSWERED) == answered]:
            p50, p99, slowest = (round(1000 * value) for value in np.percentile(latencies, [50, 99, 100]))
            rate = round(len(latencies) / elapsed, 1)
            report[name] = {"a_second": rate, "p50_ms": p50, "p99_ms": p99, "slowest_ms": slowest}
    return report


def measure(call: Caller, texts: list[str], callers: int, requests: int, seconds: float) -> dict:
    def send(text: str) -> Timed | None:
        return timed(partial(call, [text])) if time.perf_counter() - started < seconds else None

    started = time.perf_counter()
    with ThreadPoolExecutor(callers) as pool:
        results = list(filter(None, pool.map(send, itertools.islice(itertools.cycle(texts), requests))))
    return {"callers": callers} | summary(results, time.perf_counter() - started)


def repeated(text: str, size: int) -> str:
    """`text` over and over, up to `size` bytes."""
    return (text.encode() * (size // len(text.encode()) + 1))[:size].decode(errors="ignore")


def heaviest(texts: list[str]) -> Iterator[tuple[str, list[str], int | None]]:
    """The name, rows and beam size of requests at the limits."""
    from tfnmt.serving.batcher import USUAL_BEAM_SIZE

    prose, most_rows, usual = " ".join(texts), ServerConfig.max_batch_size, ServerConfig.max_request_bytes
    wide = usual * USUAL_BEAM_SIZE // MAX_BEAM_SIZE
    for name, text in (("prose", prose), ("one-word sentences", "Go! "), ("asterisks", "* ")):
        yield f"the longest rows of {name}", [repeated(text, MAX_ROW_BYTES)] * (usual // MAX_ROW_BYTES), None
    longest = [repeated(prose, MAX_ROW_BYTES)] * (wide // MAX_ROW_BYTES)
    yield "the longest rows in detail, with the widest beam", longest, MAX_BEAM_SIZE
    yield "the most rows in detail, with the widest beam", [repeated(prose, 200)] * most_rows, MAX_BEAM_SIZE


def beside(heavy: Callable[[], str], call: Caller, texts: list[str]) -> dict:
    """How single sentences fare for as long as the `heavy` request lasts."""
    results, sentences = [], itertools.cycle(texts)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(timed, heavy)
        while not running.done():
            results.append(timed(partial(call, [next(sentences)])))
    outcome, seconds = running.result()
    return {"its_outcome": outcome, "its_seconds": round(seconds, 1)} | summary(results, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--port", type=int, default=8500, help=f"on {HOST}, the only host that this tool loads")
    parser.add_argument("--http-port", type=int)
    parser.add_argument("--heavy", action="store_true")
    parser.add_argument("--callers", type=int, nargs="+", default=[1, 16, 64])
    parser.add_argument("--requests", type=int, default=1000, help="for each number of callers")
    parser.add_argument("--seconds", type=float, default=300, help="stop each round after this long")
    arguments = parser.parse_args()
    if arguments.requests > MOST_REQUESTS or max(arguments.callers) > MOST_CALLERS:
        parser.error(f"the limits are {MOST_REQUESTS} requests and {MOST_CALLERS} callers")
    texts = list(read_lines(arguments.sentences))
    runtime.start()
    protocols: dict[str, Caller] = {"gRPC": GrpcCaller(arguments.port, arguments.model)}
    if arguments.http_port:
        protocols["HTTP"] = HttpCaller(arguments.http_port, arguments.model)

    if arguments.heavy:
        for (name, rows, beam_size), (protocol, call) in itertools.product(heaviest(texts), protocols.items()):
            report = beside(partial(call, rows, beam_size, arguments.seconds), call, texts)
            print(json.dumps({"protocol": protocol, "beside": name} | report), flush=True)
        return
    for callers, (protocol, call) in itertools.product(arguments.callers, protocols.items()):
        report = measure(call, texts, callers, arguments.requests, arguments.seconds)
        print(json.dumps({"protocol": protocol} | report), flush=True)


if __name__ == "__main__":
    main()
