"""TF Serving's Predict, GetModelMetadata and GetModelStatus, apart from the protocol that carries them."""

from collections.abc import Collection, Mapping
from typing import Any

from grpc import StatusCode
from tensorflow_serving.apis import get_model_metadata_pb2, get_model_status_pb2, status_pb2

from tfnmt.exporting.session import LoadedExport
from tfnmt.serving.batcher import Call
from tfnmt.serving.errors import Refusal
from tfnmt.serving.registry import Registry

DEFAULT_SIGNATURE = "serving_default"


class Service:
    """Each `spec` is a ModelSpec message: a name, and perhaps a version, a label and a signature."""

    def __init__(self, registry: Registry) -> None:
        self.registry = registry

    def find(self, spec: Any) -> LoadedExport:
        if not spec.name:
            raise Refusal("Missing ModelSpec name")
        if spec.version_label:
            raise Refusal(f"Unrecognized servable version label: {spec.version_label}")
        live = {name: served.model for name, served in self.registry.live.items()}
        if spec.name not in live or not asks_for(spec, number_of(live[spec.name])):
            serving = ", ".join(f"{name} {export.version.name}" for name, export in live.items())
            raise Refusal(f"Servable not found for request. Serving: {serving or 'nothing'}", StatusCode.NOT_FOUND)
        return live[spec.name]

    def metadata(self, spec: Any) -> Any:
        export = self.find(spec)
        response = get_model_metadata_pb2.GetModelMetadataResponse(model_spec=answering(spec, export))
        signatures = get_model_metadata_pb2.SignatureDefMap(signature_def=export.signatures)
        response.metadata["signature_def"].Pack(signatures)
        return response

    def status(self, spec: Any) -> Any:
        status = get_model_status_pb2.ModelVersionStatus
        known = []
        if served := self.registry.live.get(spec.name):
            known.append(status(version=number_of(served.model), state=status.AVAILABLE, status={}))
        for version, failure in self.registry.failures.items():
            if version.parent.name == spec.name:
                cause = status_pb2.StatusProto(error_code="UNKNOWN", error_message=failure.message)
                known.append(status(version=int(version.name), state=status.END, status=cause))
        wanted = [entry for entry in known if asks_for(spec, entry.version)]
        if not wanted:
            raise Refusal(f"Could not find that version of model {spec.name}", StatusCode.NOT_FOUND)
        return get_model_status_pb2.GetModelStatusResponse(model_version_status=wanted)


def number_of(export: LoadedExport) -> int:
    return int(export.version.name)


def asks_for(spec: Any, version: int) -> bool:
    return not spec.HasField("version") or spec.version.value == version


def answering(spec: Any, export: LoadedExport) -> dict[str, Any]:
    """The ModelSpec of a response."""
    return {"name": spec.name, "version": {"value": number_of(export)}}


def call_of(export: LoadedExport, signature: str, outputs: Collection[str] = ()) -> Call:
    """For the named outputs of a signature, or else all of them. An empty `signature` is the default one."""
    signature = signature or DEFAULT_SIGNATURE
    if signature not in export.signatures or signature.startswith("__"):
        raise Refusal(f'Serving signature key "{signature}" not found', StatusCode.FAILED_PRECONDITION)
    known = export.signatures[signature].outputs
    if unknown := set(outputs) - set(known):
        raise Refusal(f"Outputs {sorted(unknown)} are not in the signature")
    names = tuple(sorted(outputs or known))
    shapes = [known[name].tensor_shape for name in names]
    return Call(export, signature, names, is_padded=any(each.unknown_rank or -1 in row_shape(each) for each in shapes))


def row_shape(shape: Any) -> tuple[int, ...]:
    """A TensorShapeProto without its batch axis."""
    return tuple(dim.size for dim in shape.dim[1:])


def count_rows(expected: Mapping[str, Any], shapes: dict[str, tuple[int, ...]]) -> int:
    """The batch's size, once `shapes` are found to be those of a signature's `expected` inputs."""
    if set(shapes) != set(expected):
        raise Refusal(f"Got inputs {sorted(shapes)}, not {sorted(expected)}")
    for name, shape in shapes.items():
        wanted = row_shape(expected[name].tensor_shape)
        if not shape or shape[1:] != wanted:
            raise Refusal(f"{name} must have the shape [{', '.join(map(str, ['batch', *wanted]))}]")
    rows, *others = {shape[0] for shape in shapes.values()}
    if others:
        raise Refusal("All inputs must have the same number of rows")
    return rows
