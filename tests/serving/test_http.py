import base64
import json
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from libretranslatepy import LibreTranslateAPI

import tfnmt
from tests.commands import call
from tfnmt.config.serving import ClientConfig, ServerConfig
from tfnmt.serving.errors import Refusal
from tfnmt.serving.libretranslate import choose, listing
from tfnmt.serving.registry import Served
from tfnmt.serving.server import gateway, server

TEXTS, TRANSLATIONS = ["Anna saw a cat.", "The teacher bought three books."], ["安娜看见了一只猫。", "老师买了三本书。"]
PREDICT = "/v1/models/demo:predict"
FIELDS = {"q": TEXTS[0], "source": "en", "target": "zh"}
JSON = {"Content-Type": "application/json"}


@pytest.fixture
def fetch(addresses):
    """The status and the JSON of a reply. A body makes it a POST, which urllib calls a form, as `curl -d` does."""

    def fetch(path, body=None, headers=None):
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        try:
            response = build_opener(ProxyHandler({})).open(
                Request(addresses[1] + path, data, headers or {}), timeout=60
            )
        except HTTPError as error:
            response = error
        with response:
            assert response.headers.get_content_type() == "application/json"
            assert "Access-Control-Allow-Origin" not in response.headers
            return response.status, json.load(response)

    return fetch


def test_rows_and_columns_with_one_output(fetch):
    encoded = {"b64": base64.b64encode(TEXTS[1].encode()).decode()}
    for instances in (TEXTS, [TEXTS[0], encoded], [{"text": text} for text in TEXTS]):
        assert fetch(PREDICT, {"instances": instances}) == (200, {"predictions": TRANSLATIONS})
    for inputs in (TEXTS, {"text": TEXTS}):
        assert fetch("/v1/models/demo/versions/1:predict", {"inputs": inputs}) == (200, {"outputs": TRANSLATIONS})


def test_rows_and_columns_with_several_outputs(fetch):
    instances = [{"text": text, "beam_size": 2} for text in TEXTS]
    rows = fetch(PREDICT, {"signature_name": "detailed", "instances": instances})[1]["predictions"]
    columns = fetch(PREDICT, {"signature_name": "detailed", "inputs": {"text": TEXTS, "beam_size": [2, 2]}})[1]
    assert [row["translations"][0] for row in rows] == TRANSLATIONS
    assert columns == {"outputs": {name: [row[name] for row in rows] for name in rows[0]}}
    matches = {"match_source": [""] * 3, "match_target": [""] * 3, "match_similarity": [0, 0.0, 0]}
    guided = {"signature_name": "guided", "instances": [instances[0] | matches | {"in_detail": False}]}
    assert fetch(PREDICT, guided)[1]["predictions"][0]["translations"] == TRANSLATIONS[:1]


def test_status_and_metadata(fetch):
    available = {"version": "1", "state": "AVAILABLE", "status": {"error_code": "OK", "error_message": ""}}
    assert fetch("/v1/models/demo") == (200, {"model_version_status": [available]})
    body = fetch("/v1/models/demo/metadata")[1]
    assert body["model_spec"] == {"name": "demo", "signature_name": "", "version": "1"}
    assert list(body["metadata"]["signature_def"]) == ["signature_def"]
    text = body["metadata"]["signature_def"]["signature_def"]["serving_default"]["inputs"]["text"]
    assert (text["dtype"], text["tensor_shape"]["dim"]) == ("DT_STRING", [{"size": "-1", "name": ""}])


BAD = {
    "model": ("/v1/models/other:predict", {"instances": ["a"]}, 404),
    "version": ("/v1/models/demo/versions/9", None, 404),
    "label": ("/v1/models/demo/labels/new/metadata", None, 400),
    "route": ("/detect", None, 404),
    "method": (PREDICT, None, 405),
    "syntax": (PREDICT, b"{", 400),
    "encoding": (PREDICT, b'{"instances": ["\xff"]}', 400),
    "depth": (PREDICT, b"[" * 100_000, 400),
    "list": (PREDICT, ["a"], 400),
    "both": (PREDICT, {"instances": ["a"], "inputs": ["a"]}, 400),
    "no rows": (PREDICT, {"instances": []}, 400),
    "scalar": (PREDICT, {"inputs": "a"}, 400),
    "ragged": (PREDICT, {"instances": ["a", ["b"]]}, 400),
    "number": (PREDICT, {"instances": [1]}, 400),
    "base64": (PREDICT, {"instances": [{"b64": "?"}]}, 400),
    "signature": (PREDICT, {"instances": ["a"], "signature_name": "other"}, 400),
    "unnamed": (PREDICT, {"instances": ["a"], "signature_name": "detailed"}, 400),
    "beam": (PREDICT, {"instances": [{"text": "a", "beam_size": 2**40}], "signature_name": "detailed"}, 400),
    "rows": (PREDICT, {"instances": ["a"] * 257}, 400),
    "work": (PREDICT, {"instances": ["a" * 100_000] * 11}, 400),
    "body": (PREDICT, b" " * 8_000_000 + b"{}", 413),
    "no q": ("/translate", {"source": "en", "target": "zh"}, 400),
    "no target": ("/translate?q=a&source=en", None, 400),
    "languages": ("/translate", FIELDS | {"target": "zh-TW"}, 400),
    "no code": ("/translate", FIELDS | {"source": "not a code"}, 400),
    "long row": ("/translate?" + urlencode(FIELDS | {"q": "猫" * 34_000}), None, 400),
    "alternatives": ("/translate", FIELDS | {"alternatives": "many"}, 400),
    "prefix": ("/models/other/languages", None, 404),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_requests_get_json_errors(fetch, name):
    path, body, expected = BAD[name]
    status, reply = fetch(path, body, JSON)
    assert status == expected and list(reply) == ["error"] and isinstance(reply["error"], str)


def test_libretranslate_in_each_form(fetch):
    answer = (200, {"translatedText": TRANSLATIONS[0]})
    assert fetch("/translate", FIELDS | {"format": "html", "api_key": "", "alternatives": 0}, JSON) == answer
    assert fetch("/translate", urlencode(FIELDS | {"target": "zh-Hans"}).encode()) == answer
    assert fetch("/models/demo/translate?" + urlencode(FIELDS)) == answer
    assert fetch("/translate", FIELDS | {"q": TEXTS}, JSON) == (200, {"translatedText": TRANSLATIONS})
    more = fetch("/translate", FIELDS | {"source": "auto", "alternatives": 2}, JSON)[1]
    assert more["translatedText"] == TRANSLATIONS[0] not in more["alternatives"] and len(more["alternatives"]) == 2
    assert more["detectedLanguage"]["language"] == "en"


@pytest.mark.parametrize("through_gateway", [False, True])
def test_a_third_party_client(addresses, through_gateway, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with gateway(addresses[:1], ServerConfig(http_port=0), ClientConfig()) as (other,):
        client = LibreTranslateAPI(other if through_gateway else addresses[1])
        assert client.languages() == [
            {"code": "en", "name": "English", "targets": ["zh", "zh-Hans"]},
            {"code": "zh", "name": "Chinese", "targets": []},
            {"code": "zh-Hans", "name": "Chinese", "targets": []},
        ]
        assert client.translate(TEXTS[0], "en", "zh") == TRANSLATIONS[0]


def test_a_model_is_chosen_by_its_languages_and_never_guessed():
    targets = {"simple": "zh-CN", "taiwan": "zh-TW", "brazil": "pt-BR", "portugal": "pt", "de": "de", "trial": "de"}
    models = {name: Served(name, "en-US", code) for name, code in targets.items()} | {"x": Served("x", None, None)}
    asked = {"zh": "simple", "zh-Hans": "simple", "zh_CN": "simple", "zt": "taiwan", "zh-Hant": "taiwan"}
    asked |= {"pb": "brazil", "pt-BR": "brazil", "pt": "portugal", "pt-PT": "portugal"}
    assert {code: choose(models, "en", code).model for code in asked} == asked
    assert {"en", "zh", "zh-Hans", "zt", "zh-Hant", "pb"} < {language["code"] for language in listing(models)}
    with pytest.raises(Refusal, match="de and trial each translate en to de"):
        choose(models, "en", "de")


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"Origin": "https://page.example.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Referer": "http://localhost:8000/"}, 403),
        ({"Host": "page.example.test:8501"}, 403),
        ({"Host": "127.0.0.1.example.test"}, 403),
        ({"Sec-Fetch-Site": "none"}, 200),
        ({"Host": "localhost:8501"}, 200),
        ({"Host": "[::1]:8501"}, 200),
        ({"Host": "MT.example.test"}, 200),
    ],
)
def test_no_web_page_can_call(fetch, headers, expected):
    form = urlencode(FIELDS)
    requests = [("/translate", form.encode()), (f"/translate?{form}", None), (PREDICT, {"instances": ["a"]})]
    assert [fetch(path, body, headers)[0] for path, body in requests] == [expected] * 3


def test_http_is_off_unless_asked_for_and_then_on_loopback(addresses):
    assert addresses[1].startswith("http://127.0.0.1:")
    with server(SimpleNamespace(live={}), ServerConfig(port=0)) as none:
        assert none == []
    taken = ServerConfig(port=0, http_port=int(addresses[1].rpartition(":")[2]))
    with pytest.raises(tfnmt.UserError, match="another --http-port"), server(SimpleNamespace(live={}), taken):
        pass
    with pytest.raises(tfnmt.UserError, match="Give --http-port"):
        call("serve", addresses[0])
