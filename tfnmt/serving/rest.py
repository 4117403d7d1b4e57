"""TF Serving's REST routes, in its layout."""

import asyncio
import base64
from contextlib import suppress
from typing import Any

import numpy as np
import tensorflow as tf
from aiohttp import web
from google.protobuf.json_format import MessageToDict
from tensorflow_serving.apis import model_pb2

from tfnmt.inference.contract import Arrays
from tfnmt.serving.batcher import Batcher
from tfnmt.serving.errors import Refusal
from tfnmt.serving.http_server import json_object, reply
from tfnmt.serving.service import Service, call_of, count_rows

MODEL = "/v1/models/{name:[^/:]+}"
VERSIONS = ("", "/versions/{version:[0-9]{1,18}}", "/labels/{label:[^/:]+}")
JSON_TYPES = {tf.bool: (bool,), tf.int32: (int,), tf.float32: (int, float)}


def rest_routes(service: Service, batcher: Batcher) -> list[web.RouteDef]:
    async def predict(request: web.Request) -> web.Response:
        body = await json_object(request)  # whatever its content type, since `curl -d` calls it a form
        export = service.find(spec_of(request))
        call = call_of(export, str(body.get("signature_name") or ""))
        expected = export.signatures[call.signature].inputs
        columns = columns_of(body, list(expected), batcher)
        batcher.check_rows(count_rows(expected, {name: values.shape for name, values in columns.items()}))
        inputs = {name: read_column(name, values, expected[name].dtype) for name, values in columns.items()}
        outputs = await asyncio.wrap_future(batcher.submit(call, inputs))
        return reply(by_row(outputs) if "instances" in body else by_column(outputs))

    async def status(request: web.Request) -> web.Response:
        return reply(as_json(service.status(spec_of(request))))

    async def metadata(request: web.Request) -> web.Response:
        body = as_json(service.metadata(spec_of(request)))
        del body["metadata"]["signature_def"]["@type"]
        return reply(body)

    routes = []
    for version in VERSIONS:
        path = MODEL + version
        routes += [web.post(f"{path}:predict", predict), web.get(path, status), web.get(f"{path}/metadata", metadata)]
    return routes


def spec_of(request: web.Request) -> Any:
    path = request.match_info
    version = {"value": int(path["version"])} if "version" in path else None
    return model_pb2.ModelSpec(name=path["name"], version=version, version_label=path.get("label"))


def as_json(message: Any) -> dict[str, Any]:
    return MessageToDict(message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True)


def columns_of(body: dict[str, Any], names: list[str], batcher: Batcher) -> dict[str, np.ndarray]:
    """Each input's values, from `instances` (a list of rows) or `inputs` (columns). A lone input needs no name."""

    def named(value: Any) -> dict[str, Any]:
        if isinstance(value, dict) and list(value) != ["b64"]:
            return value
        if len(names) > 1:
            raise Refusal(f"This signature has several inputs, so name each: {', '.join(sorted(names))}.")
        return {names[0]: value}

    if ("instances" in body) == ("inputs" in body):
        raise Refusal("Give either 'instances' or 'inputs'.")
    if "inputs" in body:
        columns = named(body["inputs"])
    elif isinstance(body["instances"], list):
        batcher.check_rows(len(body["instances"]))
        columns = {}
        for instance in body["instances"]:
            for name, value in named(instance).items():
                columns.setdefault(name, []).append(value)
    else:
        raise Refusal("'instances' must be a list.")
    try:
        return {name: np.array(values, object) for name, values in columns.items()}
    except ValueError as error:
        raise Refusal(f"The inputs are not tensors: {error}") from error


def read_column(name: str, values: np.ndarray, dtype: int) -> np.ndarray:
    """JSON's values as a tensor of the signature's type."""
    kind = tf.as_dtype(dtype)
    with suppress(TypeError, ValueError, KeyError, OverflowError):
        if kind == tf.string:
            return np.frompyfunc(read_string, 1, 1)(values)
        if all(type(value) in JSON_TYPES[kind] for value in values.flat):
            return values.astype(kind.as_numpy_dtype)
    raise Refusal(f"Each value of {name} must be of type {kind.name}.")


def read_string(value: Any) -> bytes:
    return value.encode(errors="replace") if isinstance(value, str) else base64.b64decode(value["b64"], validate=True)


def write_column(values: np.ndarray) -> list:
    return (np.vectorize(bytes.decode, otypes=[object])(values) if values.dtype == object else values).tolist()


def by_column(outputs: Arrays) -> dict[str, Any]:
    """A lone output loses its name."""
    columns = {name: write_column(values) for name, values in outputs.items()}
    return {"outputs": columns if len(columns) > 1 else columns.popitem()[1]}


def by_row(outputs: Arrays) -> dict[str, Any]:
    columns = by_column(outputs)["outputs"]
    if isinstance(columns, list):
        return {"predictions": columns}
    return {"predictions": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]}
