"""What callers may expect of a server, checked with the official stubs alone. It runs against
`tfnmt.serve`, and against `tensorflow_model_server` whenever that is on PATH."""

import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow_serving.apis import (
    get_model_metadata_pb2,
    get_model_status_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
)
from tensorflow_serving.config import model_server_config_pb2

from tests.commands import ENVIRONMENT, ROOT, command_line, free_port

TEXTS = ["The teacher bought three books.", "Did Anna see a cat in the park?", "", "My friend will sell a car."]
AVAILABLE = get_model_status_pb2.ModelVersionStatus.AVAILABLE


class Server:
    def __init__(self, kind, base):
        self.kind, self.base, port = kind, base, free_port()
        command = command_line("serve", base.parent, "--port", port)
        if kind != "tfnmt":
            command = [kind, f"--port={port}", "--model_name=demo", f"--model_base_path={base}", "--enable_batching"]
            command.append(f"--batching_parameters_file={ROOT}/saved_models/batching.config")
        self.process = subprocess.Popen(command, env=ENVIRONMENT)
        channel = grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.max_reconnect_backoff_ms", 200)])
        self.stub = prediction_service_pb2_grpc.PredictionServiceStub(channel)
        self.models = model_service_pb2_grpc.ModelServiceStub(channel)

    def request(self, spec=(), only=(), **inputs):
        tensors = {name: tf.make_tensor_proto(values) for name, values in inputs.items()}
        return predict_pb2.PredictRequest(model_spec={"name": "demo"} | dict(spec), inputs=tensors, output_filter=only)

    def predict(self, *args, **inputs):
        return self.stub.Predict(self.request(*args, **inputs), timeout=60)

    def translate(self, texts):
        return list(self.predict(text=texts).outputs["translation"].string_val)

    def states(self):
        request = get_model_status_pb2.GetModelStatusRequest(model_spec={"name": "demo"})
        statuses = self.models.GetModelStatus(request, timeout=120, wait_for_ready=True).model_version_status
        return {status.version: status.state for status in statuses}

    def wait_until(self, condition):
        deadline = time.monotonic() + 120
        while not condition(self.states()):
            assert time.monotonic() < deadline
            time.sleep(0.1)


@pytest.fixture(scope="module", params=["tfnmt", "tensorflow_model_server"])
def server(request, trained, tmp_path_factory):
    if request.param != "tfnmt" and not shutil.which(request.param):
        pytest.skip(f"{request.param} is not on PATH")
    base = tmp_path_factory.mktemp("served") / "demo"
    shutil.copytree(trained / "saved_models/demo", base)
    server = Server(request.param, base)
    try:
        server.wait_until(lambda states: states.get(1) == AVAILABLE)
        yield server
    finally:
        server.process.kill()


def test_predict_answers_in_typed_fields(server):
    response = server.predict(text=TEXTS)
    assert (response.model_spec.name, response.model_spec.signature_name) == ("demo", "serving_default")
    assert response.outputs["translation"].string_val[0].decode() == "老师买了三本书。"
    scored = server.predict({"signature_name": "score"}, source=TEXTS[:1] * 2, target=["老师买了三本书。", "猫。"])
    right, wrong = scored.outputs["log_prob"].float_val
    assert wrong < right < 0


def test_metadata_lists_the_signatures(server):
    request = get_model_metadata_pb2.GetModelMetadataRequest(
        model_spec={"name": "demo"}, metadata_field=["signature_def"]
    )
    signatures = get_model_metadata_pb2.SignatureDefMap()
    server.stub.GetModelMetadata(request, timeout=60).metadata["signature_def"].Unpack(signatures)
    names = {name for name in signatures.signature_def if name[0] != "_"}
    assert names == {"serving_default", "detailed", "score", "guided"}


@pytest.mark.parametrize(
    ("spec", "inputs", "code"),
    [
        ({"name": "other"}, {"text": ["a"]}, "NOT_FOUND"),
        ({"version": {"value": 99}}, {"text": ["a"]}, "NOT_FOUND"),
        ({"version_label": "stable"}, {"text": ["a"]}, "INVALID_ARGUMENT"),
        ({"signature_name": "other"}, {"text": ["a"]}, "FAILED_PRECONDITION"),
        ({}, {"words": ["a"]}, "INVALID_ARGUMENT"),
        ({}, {"text": "a"}, "INVALID_ARGUMENT"),
        ({}, {"text": ["a"] * 1001}, "INVALID_ARGUMENT"),
        ({}, {"text": ["a"], "only": ["other"]}, "INVALID_ARGUMENT"),
        ({"signature_name": "detailed"}, {"text": ["a"], "beam_size": [1, 2]}, "INVALID_ARGUMENT"),
    ],
)
def test_status_codes(server, spec, inputs, code):
    with pytest.raises(grpc.RpcError) as raised:
        server.predict(spec, **inputs)
    assert raised.value.code().name == code


def test_a_bad_row_spoils_nobody_elses(server):
    rows = [*TEXTS, b"\xff\xfe caf\xc3", "word " * 30_000] * 4
    requests = [
        server.request({"signature_name": "detailed"}, ["status", "translations"], text=[row], beam_size=[size])
        for row, size in zip(rows, [5, 0, -7, 5, 10**9, 5] * 4, strict=True)
    ]
    outputs = [
        call.result().outputs for call in [server.stub.Predict.future(request, timeout=60) for request in requests]
    ]
    assert set(outputs[0]) == {"status", "translations"}
    assert [bool(output["status"].int_val[0]) for output in outputs] == [False] * 5 + [True] + (
        [False] * 5 + [True]
    ) * 3
    best = [output["translations"].string_val[0] for output in outputs]
    assert best[:4] == server.translate(TEXTS) and best[4].decode() and not best[5]


def test_new_versions_lose_no_request_and_a_corrupt_one_changes_nothing(server):
    expected, going = server.translate(TEXTS), [True]

    def keep_calling(_):
        answers = []
        while going and len(answers) < 2000:
            answers.append(server.translate(TEXTS))
            time.sleep(0.05)
        return answers

    with ThreadPoolExecutor(3) as pool:
        callers = [pool.submit(keep_calling, number) for number in range(3)]
        try:
            for number in (2, 3):
                shutil.copytree(server.base / "1", server.base / "draft")
                if number == 3:
                    (server.base / "draft/saved_model.pb").write_bytes(b"not a graph")
                (server.base / "draft").rename(server.base / str(number))
                server.wait_until(lambda states, number=number: number in states and states.get(2) == AVAILABLE)
        finally:
            going.clear()
    assert all(answer == expected for caller in callers for answer in caller.result())
    assert server.predict(text=TEXTS).model_spec.version.value == 2 and server.states()[3] != AVAILABLE


def test_our_server_finishes_its_requests_on_sigterm(server):
    if server.kind != "tfnmt":
        pytest.skip("TF Serving does not drain")
    slow = server.stub.Predict.future(server.request(text=[f"{TEXTS[0]} " * 1500]), timeout=60)
    server.translate(TEXTS)  # sent after the slow one on the same connection, so that one has arrived
    server.process.send_signal(signal.SIGTERM)
    assert slow.result().outputs["translation"].string_val[0].decode().count("。") == 1500
    assert server.process.wait(60) == 0


def test_the_list_of_models_starts_empty_and_its_example_parses():
    models = (ROOT / "saved_models/models.config").read_text()
    # A model that is named but absent would keep all others from loading.
    assert not text_format.Parse(models, model_server_config_pb2.ModelServerConfig()).model_config_list.config
    example = text_format.Parse(models.replace("\n  # ", "\n"), model_server_config_pb2.ModelServerConfig())
    assert example.model_config_list.config[0].base_path == "/models/en-de"
