import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import grpc
import numpy as np
import pytest
from tensorflow_serving.apis import prediction_service_pb2_grpc

import tfnmt
from tests.commands import free_port
from tfnmt.config.serving import ServerConfig
from tfnmt.data.demo import demo_pairs
from tfnmt.serving.batcher import Batcher, Job, QueueFull
from tfnmt.serving.server import Service, start_server

SOURCES = [source for source, _ in demo_pairs(200)]


@pytest.fixture(scope="module")
def registry(exported):
    return SimpleNamespace(live={"demo": exported.model})


@pytest.fixture(scope="module")
def address(registry):
    server, port = start_server(registry, ServerConfig(port=0))
    yield f"grpc://127.0.0.1:{port}"
    server.stop(0)


def serving(service, credentials=None):
    server = grpc.server(ThreadPoolExecutor(4))
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(service, server)
    port = (
        server.add_secure_port("localhost:0", credentials) if credentials else server.add_insecure_port("localhost:0")
    )
    server.start()
    return server, f"grpc://localhost:{port}/demo"


def test_run_export_and_server_agree(trained, exported, address):
    expected = exported.translate(SOURCES)
    assert expected[:5] == [exported.translate([source])[0] for source in SOURCES[:5]]
    assert tfnmt.load(trained / "runs/demo").translate(SOURCES) == expected
    with tfnmt.load(f"{address}/demo/versions/1") as remote:
        assert remote.translate(SOURCES) == expected
        assert remote.translate(SOURCES, beam_size=1) == exported.translate(SOURCES, beam_size=1)
        assert remote.languages == ("en", "zh")
        remote.use_glossary({"teacher": "教授"})
        assert "教授" in remote.translate(["The teacher bought a book."])[0]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("/other", "has no model other"),
        ("/demo/versions/7", "has no model demo/versions/7"),
        ("/demo/labels/new", "label: new"),
        ("", "is not grpc://HOST"),
    ],
)
def test_unknown_models_get_plain_messages(address, path, message):
    with pytest.raises(tfnmt.UserError, match=message):
        tfnmt.load(address + path).translate(["a"])


def test_a_server_that_is_down():
    with pytest.raises(tfnmt.UserError, match="is down or overloaded"):
        tfnmt.load(f"grpc://127.0.0.1:{free_port()}/demo").translate(["a"])


def test_unavailable_is_retried_and_a_deadline_is_kept(registry):
    class Flaky(Service):
        refusals, stalled = 2, threading.Event()

        def Predict(self, request, context):
            self.refusals -= 1
            if self.refusals >= 0:
                context.abort(grpc.StatusCode.UNAVAILABLE, "restarting")
            if self.refusals < -1:
                self.stalled.wait(30)
            return super().Predict(request, context)

    server, address = serving(Flaky(registry, Batcher(1, 64, 64)))
    assert tfnmt.load(address).translate(["Anna saw a cat."]) == ["安娜看见了一只猫。"]
    with pytest.raises(tfnmt.UserError, match=r"did not answer in 0\.2 s"):
        tfnmt.load(address, timeout=0.2).translate(["a"])
    Flaky.stalled.set()
    server.stop(0)


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not on PATH")
def test_tls(registry, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run([*making.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    credentials = grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())])
    server, address = serving(Service(registry, Batcher(1, 64, 64)), credentials)
    assert tfnmt.load(address, tls_ca=str(certificate)).translate(["Anna saw a cat."]) == ["安娜看见了一只猫。"]
    with pytest.raises(tfnmt.UserError, match="--tls"):
        tfnmt.load(address, tls=True).translate(["a"])  # nobody vouches for this certificate
    server.stop(0)


def test_waiting_requests_are_merged_and_the_queue_is_bounded():
    class Export:
        batches, busy, release = [], threading.Event(), threading.Event()

        def predict(self, signature, inputs, outputs):
            self.batches.append(inputs["text"].tolist())
            self.busy.set()
            self.release.wait(30)
            return {"twice": inputs["text"] * 2}

    export, batcher = Export(), Batcher(workers=1, max_batch_size=3, max_queued_rows=5)

    def submit(*rows, signature="a"):
        return batcher.submit(Job(export, signature, (), {"text": np.array(rows)}, len(rows)))

    first = submit(1)
    export.busy.wait(30)
    results = [first, submit(2, 3), submit(4, signature="b"), submit(5), submit(6)]
    with pytest.raises(QueueFull):
        submit(7)
    export.release.set()
    assert [result.result(30)["twice"].tolist() for result in results] == [[2], [4, 6], [8], [10], [12]]
    assert export.batches == [[1], [2, 3, 5], [4], [6]]
