"""TF Serving's gRPC interface, with its status codes."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import grpc
import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import model_service_pb2_grpc, predict_pb2, prediction_service_pb2_grpc

from tfnmt.base.errors import UserError
from tfnmt.base.runtime import cores
from tfnmt.config.serving import ServerConfig
from tfnmt.inference.contract import Arrays
from tfnmt.serving.batcher import Batcher
from tfnmt.serving.errors import Refusal
from tfnmt.serving.service import Service, answering, call_of, count_rows

SPARE_THREADS = 32  # beyond those that wait on a batch, so that some are always free to refuse
TYPED_FIELDS = {tf.string: "string_val", tf.int32: "int_val", tf.float32: "float_val", tf.bool: "bool_val"}


@contextmanager
def refusals_sent(context: grpc.ServicerContext) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        context.abort(refusal.code, str(refusal)[:1000])  # it travels in a header, whose size is limited
    except CancelledError:
        context.abort(grpc.StatusCode.CANCELLED, "The caller has given up")


class Servicer(prediction_service_pb2_grpc.PredictionServiceServicer, model_service_pb2_grpc.ModelServiceServicer):
    def __init__(self, service: Service, batcher: Batcher) -> None:
        self.service, self.batcher = service, batcher

    def Predict(self, request: Any, context: grpc.ServicerContext) -> Any:
        with refusals_sent(context):
            export = self.service.find(request.model_spec)
            call = call_of(export, request.model_spec.signature_name, request.output_filter)
            inputs = self.read_inputs(request.inputs, export.signatures[call.signature].inputs)
            result = self.batcher.submit(call, inputs, context.time_remaining())
            if not context.add_callback(result.cancel):  # no work for a caller that has given up
                result.cancel()
            outputs = result.result()
        spec = answering(request.model_spec, export) | {"signature_name": call.signature}
        response = predict_pb2.PredictResponse(model_spec=spec)
        for name, values in outputs.items():
            write_tensor(response.outputs[name], values)
        return response

    def GetModelMetadata(self, request: Any, context: grpc.ServicerContext) -> Any:
        with refusals_sent(context):
            if set(request.metadata_field) != {"signature_def"}:
                raise Refusal("metadata_field must be signature_def")
            return self.service.metadata(request.model_spec)

    def GetModelStatus(self, request: Any, context: grpc.ServicerContext) -> Any:
        with refusals_sent(context):
            return self.service.status(request.model_spec)

    def read_inputs(self, tensors: Any, expected: Any) -> Arrays:
        # Shapes are checked before decoding, since a tiny message can claim a huge one.
        shapes = {name: tuple(dim.size for dim in tensor.tensor_shape.dim) for name, tensor in tensors.items()}
        self.batcher.check_rows(count_rows(expected, shapes))
        for name, tensor in tensors.items():
            if tensor.dtype != expected[name].dtype:
                raise Refusal(f"{name} must be {tf.as_dtype(expected[name].dtype).name}")
        try:
            return {name: read_tensor(tensor) for name, tensor in tensors.items()}
        except ValueError as error:
            raise Refusal(f"Tensor parsing error: {error}") from error


def read_tensor(tensor: Any) -> np.ndarray:
    if tensor.dtype == tf.string and not tensor.string_val:  # `make_ndarray` would fill it with zeros
        raise ValueError("string_val is empty")
    return tf.make_ndarray(tensor)


def write_tensor(tensor: Any, values: np.ndarray) -> None:
    """In the typed fields, as TF Serving answers, where `make_tensor_proto` would pack numbers as bytes."""
    dtype = tf.as_dtype(values.dtype)
    tensor.dtype = dtype.as_datatype_enum
    tensor.tensor_shape.CopyFrom(tf.TensorShape(values.shape).as_proto())
    getattr(tensor, TYPED_FIELDS[dtype]).extend(values.ravel().tolist())


@contextmanager
def serving_grpc(service: Service, batcher: Batcher, config: ServerConfig, drain_seconds: float) -> Iterator[int]:
    """Listen, and give the port. On leaving, the requests in hand have `drain_seconds` to finish."""
    waiting = 2 * (config.max_queued_rows + cores() * config.max_batch_size)  # in the two lanes
    options = [
        ("grpc.max_receive_message_length", config.max_message_bytes),
        ("grpc.so_reuseport", 0),  # or a second server would share the port in silence
    ]
    server = grpc.server(ThreadPoolExecutor(waiting + SPARE_THREADS), options=options)
    servicer = Servicer(service, batcher)
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(servicer, server)
    model_service_pb2_grpc.add_ModelServiceServicer_to_server(servicer, server)
    address = config.address(config.port)
    try:
        port = server.add_insecure_port(address)
    except RuntimeError as error:
        raise UserError(f"Cannot listen on {address}. If something else does, choose another --port.") from error
    server.start()
    try:
        yield port
    finally:
        server.stop(drain_seconds).wait()
