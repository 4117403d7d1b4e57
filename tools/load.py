"""Load a server on this machine with one-sentence requests, and report throughput and latency.

python -m tools.load en-de sentences.txt --port 8500 --callers 1 16 64 --requests 1000
"""

import argparse
import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from tfnmt.base import runtime
from tfnmt.formats.lines import read_lines

MOST_REQUESTS, MOST_CALLERS = 100_000, 512


def measure(port: int, model: str, texts: list[str], callers: int, requests: int, seconds: float) -> dict:
    """Without retries, so that every lost request shows."""
    import grpc
    from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

    def call(number: int) -> tuple[str, float] | None:
        began = time.perf_counter()
        if began - started > seconds:
            return None
        text = {"dtype": "DT_STRING", "tensor_shape": {"dim": [{"size": 1}]}}
        inputs = {"text": text | {"string_val": [texts[number % len(texts)].encode()]}}
        try:
            response = stub.Predict(predict_pb2.PredictRequest(model_spec={"name": model}, inputs=inputs), timeout=30)
            outcome = f"version {response.model_spec.version.value}"
        except grpc.RpcError as error:
            outcome = error.code().name
        return outcome, time.perf_counter() - began

    with grpc.insecure_channel(f"127.0.0.1:{port}") as channel, ThreadPoolExecutor(callers) as pool:
        stub, started = prediction_service_pb2_grpc.PredictionServiceStub(channel), time.perf_counter()
        results = [result for result in pool.map(call, range(requests)) if result]
        elapsed = time.perf_counter() - started
    report: dict = {"callers": callers, "outcomes": Counter(outcome for outcome, _ in results)}
    for name, answered in (("answered", True), ("refused", False)):
        if latencies := [latency for outcome, latency in results if outcome.startswith("version") == answered]:
            p50, p99 = np.percentile(latencies, [50, 99]) * 1000
            report[name] = {"a_second": round(len(latencies) / elapsed), "p50_ms": round(p50), "p99_ms": round(p99)}
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--port", type=int, default=8500, help="on 127.0.0.1, the only host that this tool loads")
    parser.add_argument("--callers", type=int, nargs="+", default=[1, 16, 64])
    parser.add_argument("--requests", type=int, default=1000, help="for each number of callers")
    parser.add_argument("--seconds", type=float, default=300, help="stop each round after this long")
    arguments = parser.parse_args()
    if arguments.requests > MOST_REQUESTS or max(arguments.callers) > MOST_CALLERS:
        parser.error(f"the limits are {MOST_REQUESTS} requests and {MOST_CALLERS} callers")
    texts = list(read_lines(arguments.sentences))
    runtime.start()
    for callers in arguments.callers:
        print(
            json.dumps(measure(arguments.port, arguments.model, texts, callers, arguments.requests, arguments.seconds))
        )


if __name__ == "__main__":
    main()
