"""An export loaded as TF Serving loads it: in graph mode, with none of this package's model code."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf
import tensorflow_text  # noqa: F401  (registers the ops in an export)
from google.protobuf.message import DecodeError
from tensorflow_serving.apis import prediction_log_pb2

from tfnmt.base.errors import UserError

WARM_UP = Path("assets.extra/tf_serving_warmup_requests")

Arrays = dict[str, np.ndarray]


class LoadedExport:
    def __init__(self, version: Path) -> None:
        self.version = version
        # Ops this small gain nothing from more threads; batches run side by side instead.
        config = tf.compat.v1.ConfigProto(intra_op_parallelism_threads=1)
        self.session = tf.compat.v1.Session(graph=tf.Graph(), config=config)
        try:
            with self.session.graph.as_default():
                graph = tf.compat.v1.saved_model.loader.load(self.session, ["serve"], str(version))
        except (OSError, RuntimeError, ValueError, DecodeError, tf.errors.OpError) as error:
            self.session.close()
            lines = [line for line in str(error).splitlines() if line.strip() and "[[" not in line]
            cause = lines[-1] if isinstance(error, tf.errors.OpError) else lines[0]  # after a graph's stack trace
            raise UserError(f"{version} is not a whole SavedModel: {cause}") from error
        self.signatures = dict(graph.signature_def)

    def predict(self, signature: str, inputs: Arrays, outputs: Sequence[str] = ()) -> Arrays:
        """All of the signature's outputs, unless some are named."""
        known = self.signatures[signature]
        fetches = {name: known.outputs[name].name for name in outputs or known.outputs}
        return self.session.run(fetches, {known.inputs[name].name: value for name, value in inputs.items()})

    def warm_up(self) -> None:
        """The first call of each signature optimises its graph."""
        if (self.version / WARM_UP).exists():
            for record in tf.compat.v1.io.tf_record_iterator(str(self.version / WARM_UP)):
                request = prediction_log_pb2.PredictionLog.FromString(record).predict_log.request
                inputs = {name: tf.make_ndarray(tensor) for name, tensor in request.inputs.items()}
                self.predict(request.model_spec.signature_name or "serving_default", inputs)

    def close(self) -> None:
        self.session.close()
