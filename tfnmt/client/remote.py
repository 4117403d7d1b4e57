"""A model behind TF Serving's gRPC interface, reached with the official stubs."""

import json
import random
import re
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import grpc
import tensorflow as tf
from tensorflow_serving.apis import get_model_metadata_pb2, predict_pb2, prediction_service_pb2_grpc

from tfnmt.base.errors import UserError
from tfnmt.config.serving import ClientConfig
from tfnmt.inference.contract import Arrays

ADDRESS = re.compile(
    r"grpc://(?P<server>[^/]+)/(?P<name>[^/]+)(?:/versions/(?P<version>\d{1,18})|/labels/(?P<label>[^/]+))?/?"
)
SERVICE_CONFIG: dict = {"loadBalancingConfig": [{"round_robin": {}}]}  # over all the addresses of one name
OPTIONS = [
    ("grpc.service_config", json.dumps(SERVICE_CONFIG)),
    ("grpc.max_receive_message_length", -1),
    ("grpc.initial_reconnect_backoff_ms", 200),  # so that a retry finds a restarted server
]
FIRST_PAUSE, LONGEST_PAUSE = 0.2, 2.0  # seconds between attempts
ATTEMPTS_WHILE_DOWN = 5
TOO_LARGE = re.compile("larger than max|OOM when allocating")  # gRPC's words, and TensorFlow's


def is_worth_retrying(error: grpc.RpcError, attempts: int) -> bool:
    """Translation changes nothing, so it is safe to repeat. gRPC's own retries cannot tell these cases apart."""
    if error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED:
        # TF Serving has no free thread, which passes. A request that is too large stays so.
        return not TOO_LARGE.search(error.details() or "")
    # A restart or a full queue, but perhaps a wrong address, which should be reported soon.
    return error.code() == grpc.StatusCode.UNAVAILABLE and attempts < ATTEMPTS_WHILE_DOWN


class RemoteModel:
    """The model at grpc://HOST:PORT/NAME. Every failure is a UserError that says what to check."""

    def __init__(self, address: str, config: ClientConfig) -> None:
        if not (parts := ADDRESS.fullmatch(address)):
            raise UserError(
                f"{address} is not grpc://HOST:PORT/NAME, with perhaps /versions/N or /labels/LABEL after it."
            )
        self.parts, self.config = parts, config
        self.server = parts["server"] if re.search(r":\d+$", parts["server"]) else f"{parts['server']}:8500"
        if config.tls or config.tls_ca:
            authority = Path(config.tls_ca).read_bytes() if config.tls_ca else None
            self.channel = grpc.secure_channel(self.server, grpc.ssl_channel_credentials(authority), OPTIONS)
        else:
            self.channel = grpc.insecure_channel(self.server, OPTIONS)
        self.stub = prediction_service_pb2_grpc.PredictionServiceStub(self.channel)
        self.spec: dict[str, Any] = {"name": parts["name"], "version_label": parts["label"]}
        if parts["version"]:
            self.spec["version"] = {"value": int(parts["version"])}

    @cached_property
    def signatures(self) -> set[str]:
        """Their names, as they were when first asked for."""
        request = get_model_metadata_pb2.GetModelMetadataRequest(model_spec=self.spec, metadata_field=["signature_def"])
        response = self.send(self.stub.GetModelMetadata, request, self.config.timeout)
        found = get_model_metadata_pb2.SignatureDefMap()
        response.metadata["signature_def"].Unpack(found)
        return set(found.signature_def)

    def predict(
        self, signature: str, inputs: Arrays, outputs: Sequence[str] = (), seconds: float | None = None
    ) -> Arrays:
        """All of the signature's outputs, unless some are named. `seconds` may shorten the configured timeout."""
        request = predict_pb2.PredictRequest(model_spec=self.spec | {"signature_name": signature})
        request.output_filter.extend(outputs)
        for name, values in inputs.items():
            request.inputs[name].CopyFrom(tf.make_tensor_proto(values))
        response = self.send(self.stub.Predict, request, min(self.config.timeout, seconds or self.config.timeout))
        return {name: tf.make_ndarray(tensor) for name, tensor in response.outputs.items()}

    def send(self, method: Callable, request: Any, seconds: float) -> Any:
        """The response, after as many attempts as can help. All of them share one deadline."""
        deadline, pause, attempts = time.monotonic() + seconds, FIRST_PAUSE, 0
        while True:
            attempts += 1
            try:
                return method(request, timeout=deadline - time.monotonic())
            except grpc.RpcError as error:
                if not is_worth_retrying(error, attempts) or time.monotonic() + pause >= deadline:
                    raise UserError(self.explain(error.code(), error.details())) from error
            time.sleep(pause * random.uniform(0.8, 1.0))  # so that refused callers do not all return at once
            pause = min(2 * pause, LONGEST_PAUSE)

    def explain(self, code: grpc.StatusCode, details: str) -> str:
        wanted = self.parts.string[self.parts.start("name") :]
        advice = {
            grpc.StatusCode.UNAVAILABLE: "is down or overloaded. Check that it is running, and whether it needs --tls",
            grpc.StatusCode.RESOURCE_EXHAUSTED: "has no room for the request. Check its threads, memory and limits",
            grpc.StatusCode.NOT_FOUND: f"has no model {wanted}. Check the name, and that a version has loaded",
            grpc.StatusCode.DEADLINE_EXCEEDED: f"did not answer in {self.config.timeout:g} s. Raise --timeout",
        }
        return f"The server at {self.server} {advice.get(code, 'refused the request')}. ({code.name}: {details})"

    def close(self) -> None:
        self.channel.close()
