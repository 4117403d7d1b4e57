"""A model behind TF Serving's gRPC interface, reached with the official stubs."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import grpc
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

from tfnmt.base.errors import UserError
from tfnmt.config.serving import ClientConfig
from tfnmt.exporting.session import Arrays

ADDRESS = re.compile(
    r"grpc://(?P<server>[^/]+)/(?P<name>[^/]+)(?:/versions/(?P<version>\d{1,18})|/labels/(?P<label>[^/]+))?/?"
)
# Translation changes nothing, so it is safe to repeat. UNAVAILABLE is a restart or a full queue.
RETRY_POLICY = {
    "maxAttempts": 5,
    "initialBackoff": "0.2s",
    "maxBackoff": "2s",
    "backoffMultiplier": 2,
    "retryableStatusCodes": ["UNAVAILABLE"],
}
SERVICE_CONFIG = {
    "loadBalancingConfig": [{"round_robin": {}}],  # over all the addresses of one name
    "methodConfig": [{"name": [{"service": "tensorflow.serving.PredictionService"}], "retryPolicy": RETRY_POLICY}],
}
OPTIONS = [
    ("grpc.service_config", json.dumps(SERVICE_CONFIG)),
    ("grpc.max_receive_message_length", -1),
    ("grpc.initial_reconnect_backoff_ms", 200),  # so that a retry finds a restarted server
]


class RemoteModel:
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

    def predict(self, signature: str, inputs: Arrays, outputs: Sequence[str] = ()) -> Arrays:
        request = predict_pb2.PredictRequest(output_filter=outputs)
        request.model_spec.name, request.model_spec.signature_name = self.parts["name"], signature
        if self.parts["version"]:
            request.model_spec.version.value = int(self.parts["version"])
        elif self.parts["label"]:
            request.model_spec.version_label = self.parts["label"]
        for name, values in inputs.items():
            request.inputs[name].CopyFrom(tf.make_tensor_proto(values))
        try:
            response = self.stub.Predict(request, timeout=self.config.timeout)
        except grpc.RpcError as error:
            raise UserError(self.explain(error.code(), error.details())) from error
        return {name: tf.make_ndarray(tensor) for name, tensor in response.outputs.items()}

    def explain(self, code: grpc.StatusCode, details: str) -> str:
        wanted = self.parts.string[self.parts.start("name") :]
        advice = {
            grpc.StatusCode.UNAVAILABLE: "is down or overloaded. Check that it is running, and whether it needs --tls",
            grpc.StatusCode.NOT_FOUND: f"has no model {wanted}. Check the name, and that a version has loaded",
            grpc.StatusCode.DEADLINE_EXCEEDED: f"did not answer in {self.config.timeout:g} s. Raise --timeout",
        }
        return f"The server at {self.server} {advice.get(code, 'refused the request')}. ({code.name}: {details})"

    def close(self) -> None:
        self.channel.close()
