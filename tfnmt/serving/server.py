"""TF Serving's Predict, GetModelMetadata and GetModelStatus, with its status codes, for development."""

from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any

import grpc
import tensorflow as tf
from grpc import StatusCode
from tensorflow_serving.apis import (
    get_model_metadata_pb2,
    get_model_status_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
    status_pb2,
)

from tfnmt.base.errors import UserError
from tfnmt.base.runtime import cores
from tfnmt.config.serving import ServerConfig
from tfnmt.exporting.session import Arrays, LoadedExport
from tfnmt.serving.batcher import Batcher, Job, QueueFull
from tfnmt.serving.registry import Registry

MAX_REQUEST_BYTES = 16 << 20
SPARE_THREADS = 32  # beyond those that wait on a batch, so that some are always free to refuse


class Service(prediction_service_pb2_grpc.PredictionServiceServicer, model_service_pb2_grpc.ModelServiceServicer):
    def __init__(self, registry: Registry, batcher: Batcher) -> None:
        self.registry, self.batcher = registry, batcher

    def find(self, spec: Any, context: Any) -> LoadedExport:
        if not spec.name:
            context.abort(StatusCode.INVALID_ARGUMENT, "Missing ModelSpec name")
        if spec.version_label:
            context.abort(StatusCode.INVALID_ARGUMENT, f"Unrecognized servable version label: {spec.version_label}")
        export = self.registry.live.get(spec.name)
        if not export or (spec.HasField("version") and spec.version.value != int(export.version.name)):
            live = ", ".join(f"{name} {model.version.name}" for name, model in self.registry.live.items())
            context.abort(StatusCode.NOT_FOUND, f"Servable not found for request. Serving: {live or 'nothing'}")
        assert export
        return export

    def read_inputs(self, tensors: Any, signature: Any, context: Any) -> Arrays:
        if set(tensors) != set(signature.inputs):
            context.abort(StatusCode.INVALID_ARGUMENT, f"Got inputs {sorted(tensors)}, not {sorted(signature.inputs)}")
        # Shapes are checked before decoding, since a tiny message can claim a huge one.
        shapes = {tuple(dim.size for dim in tensor.tensor_shape.dim) for tensor in tensors.values()}
        shape = shapes.pop()
        if shapes or len(shape) != 1 or not 0 < shape[0] <= self.batcher.max_batch_size:
            message = f"Inputs must be vectors of one length, from 1 to {self.batcher.max_batch_size}"
            context.abort(StatusCode.INVALID_ARGUMENT, message)
        for name, tensor in tensors.items():
            if tensor.dtype != signature.inputs[name].dtype:
                context.abort(
                    StatusCode.INVALID_ARGUMENT,
                    f"{name} must be {tf.as_dtype(signature.inputs[name].dtype).name}",
                )
        try:
            return {name: tf.make_ndarray(tensor) for name, tensor in tensors.items()}
        except ValueError as error:
            return context.abort(StatusCode.INVALID_ARGUMENT, f"Tensor parsing error: {error}")

    def Predict(self, request: Any, context: Any) -> Any:
        export = self.find(request.model_spec, context)
        name = request.model_spec.signature_name or "serving_default"
        if name not in export.signatures or name.startswith("__"):
            context.abort(StatusCode.FAILED_PRECONDITION, f'Serving signature key "{name}" not found')
        if unknown := set(request.output_filter) - set(export.signatures[name].outputs):
            context.abort(StatusCode.INVALID_ARGUMENT, f"Outputs {sorted(unknown)} are not in the signature")
        inputs = self.read_inputs(request.inputs, export.signatures[name], context)
        job = Job(export, name, tuple(sorted(request.output_filter)), inputs, len(next(iter(inputs.values()))))
        try:
            result = self.batcher.submit(job)
            context.add_callback(result.cancel)  # no work for a caller that has given up
            outputs = result.result()
        except QueueFull:
            context.abort(StatusCode.UNAVAILABLE, "The batch scheduling queue is full")
        except CancelledError:
            context.abort(StatusCode.DEADLINE_EXCEEDED, "The request expired in the queue")
        except tf.errors.OpError as error:
            context.abort(StatusCode.INTERNAL, error.message[-1000:])
        response = predict_pb2.PredictResponse(model_spec=spec_of(request, export) | {"signature_name": name})
        for key, values in outputs.items():
            write_tensor(response.outputs[key], values)
        return response

    def GetModelMetadata(self, request: Any, context: Any) -> Any:
        if set(request.metadata_field) != {"signature_def"}:
            context.abort(StatusCode.INVALID_ARGUMENT, "metadata_field must be signature_def")
        export = self.find(request.model_spec, context)
        response = get_model_metadata_pb2.GetModelMetadataResponse(model_spec=spec_of(request, export))
        response.metadata["signature_def"].Pack(get_model_metadata_pb2.SignatureDefMap(signature_def=export.signatures))
        return response

    def GetModelStatus(self, request: Any, context: Any) -> Any:
        spec, status = request.model_spec, get_model_status_pb2.ModelVersionStatus
        known = [
            status(
                version=int(path.name),
                state=status.END,
                status=status_pb2.StatusProto(error_code="UNKNOWN", error_message=failure.message),
            )
            for path, failure in self.registry.failures.items()
            if path.parent.name == spec.name
        ]
        if export := self.registry.live.get(spec.name):
            known.append(status(version=int(export.version.name), state=status.AVAILABLE, status={}))
        wanted = [entry for entry in known if not spec.HasField("version") or entry.version == spec.version.value]
        if not wanted:
            context.abort(StatusCode.NOT_FOUND, f"Could not find that version of model {spec.name}")
        return get_model_status_pb2.GetModelStatusResponse(model_version_status=wanted)


def spec_of(request: Any, export: LoadedExport) -> dict[str, Any]:
    return {"name": request.model_spec.name, "version": {"value": int(export.version.name)}}


def write_tensor(tensor: Any, values: Any) -> None:
    """In the typed fields, as TF Serving answers, where `make_tensor_proto` would pack numbers as bytes."""
    dtype = tf.as_dtype(values.dtype)
    tensor.dtype = dtype.as_datatype_enum
    tensor.tensor_shape.CopyFrom(tf.TensorShape(values.shape).as_proto())
    field = {tf.string: tensor.string_val, tf.int32: tensor.int_val, tf.float32: tensor.float_val}[dtype]
    field.extend(values.ravel().tolist())


def start_server(registry: Registry, config: ServerConfig) -> tuple[grpc.Server, int]:
    """The running server, and its port."""
    service = Service(registry, Batcher(cores(), config.max_batch_size, config.max_queued_rows))
    threads = ThreadPoolExecutor(config.max_queued_rows + cores() * config.max_batch_size + SPARE_THREADS)
    # gRPC would otherwise let a second server share the port in silence.
    server = grpc.server(
        threads, options=[("grpc.max_receive_message_length", MAX_REQUEST_BYTES), ("grpc.so_reuseport", 0)]
    )
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(service, server)
    model_service_pb2_grpc.add_ModelServiceServicer_to_server(service, server)
    address = f"[{config.host}]:{config.port}" if ":" in config.host else f"{config.host}:{config.port}"
    try:
        port = server.add_insecure_port(address)
    except RuntimeError as error:
        raise UserError(f"Cannot listen on {address}. If something else does, choose another --port.") from error
    server.start()
    return server, port
