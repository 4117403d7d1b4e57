import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from tensorflow_serving.apis import prediction_service_pb2_grpc

import tfnmt
from tests.commands import free_port
from tfnmt.client import remote
from tfnmt.config.serving import ServerConfig
from tfnmt.data.demo import demo_pairs
from tfnmt.serving.batcher import Batcher
from tfnmt.serving.grpc_server import Servicer
from tfnmt.serving.service import Service

SOURCES = [source for source, _ in demo_pairs(200)]


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(remote, "FIRST_PAUSE", 0.001)


@pytest.fixture
def address(addresses):
    return addresses[0].removesuffix("/demo")


class Flaky(Servicer):
    """Refuses with each of `refusals` in turn, and then answers once `ready` is set."""

    def __init__(self, registry, refusals=()):
        super().__init__(Service(registry), Batcher(1, ServerConfig()))
        self.refusals, self.ready = list(refusals), threading.Event()
        self.ready.set()

    def Predict(self, request, context):
        if self.refusals:
            code, details = self.refusals.pop(0)
            context.abort(grpc.StatusCode[code], details)
        self.ready.wait(30)
        return super().Predict(request, context)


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
    with tfnmt.load(f"{address}/demo/versions/1") as served:
        assert served.translate(SOURCES) == expected
        assert served.translate(SOURCES, beam_size=1) == exported.translate(SOURCES, beam_size=1)
        assert served.languages == ("en", "zh") and served.model.signatures == set(exported.model.signatures)
        served.use_glossary({"teacher": "教授"})
        assert "教授" in served.translate(["The teacher bought a book."])[0]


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


def test_overload_is_retried_but_not_what_a_retry_cannot_help(registry):
    passing = [("UNAVAILABLE", "restarting")] * 2 + [("RESOURCE_EXHAUSTED", "Server Threadpool Exhausted")] * 5
    flaky = Flaky(registry, passing)
    server, address = serving(flaky)
    assert tfnmt.load(address).translate(["Anna saw a cat."]) == ["安娜看见了一只猫。"]
    flaky.refusals = [("RESOURCE_EXHAUSTED", "Received message larger than max (9 vs. 4)")]
    with pytest.raises(tfnmt.UserError, match="larger than max"):
        tfnmt.load(address).translate(["a"])
    flaky.refusals = passing[-1:] * 1000
    with pytest.raises(tfnmt.UserError, match=r"has no room|did not answer"):
        tfnmt.load(address, timeout=0.2).translate(["a"])
    flaky.refusals = []
    flaky.ready.clear()
    with pytest.raises(tfnmt.UserError, match=r"did not answer in 0\.2 s"):
        tfnmt.load(address, timeout=0.2).translate(["a"])
    flaky.ready.set()
    server.stop(0)


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not on PATH")
def test_tls(registry, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run([*making.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    credentials = grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())])
    server, address = serving(Flaky(registry), credentials)
    assert tfnmt.load(address, tls_ca=str(certificate)).translate(["Anna saw a cat."]) == ["安娜看见了一只猫。"]
    with pytest.raises(tfnmt.UserError, match="--tls"):
        tfnmt.load(address, tls=True).translate(["a"])  # nobody vouches for this certificate
    server.stop(0)
