"""An export loaded as TF Serving loads it: in graph mode, with none of this package's model code.

It runs on the CPU even where a GPU is visible. Search is thousands of small operations with text operations
round them, and on the CPU it gives what the stock server gives.
"""

import inspect
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf
import tensorflow_text  # noqa: F401  (registers the ops in an export)
from google.protobuf.message import DecodeError
from tensorflow_serving.apis import prediction_log_pb2

from tfnmt.base.errors import UserError
from tfnmt.base.runtime import release_freed_memory
from tfnmt.inference.contract import Arrays

WARM_UP = Path("assets.extra/tf_serving_warmup_requests")
# Even in a server, up to this much text runs on the caller's own thread. It is over soon in any
# case, and so never waits for the pool of threads that long texts share.
INLINE_BYTES = 4000
CALLER_THREAD = -1  # in place of a pool's number or size

# Graph mode has only these, which are marked as deprecated. Unwrapped, they do not say so to our callers.
load_graph = inspect.unwrap(tf.compat.v1.saved_model.loader.load)
read_records = inspect.unwrap(tf.compat.v1.io.tf_record_iterator)


def text_bytes(inputs: Arrays) -> np.ndarray:
    """The size of each row [batch], over all the inputs that are text."""
    texts = (values for values in inputs.values() if values.dtype == object)
    sizes = (np.vectorize(len, otypes=[int])(values) for values in texts)
    return np.sum([size.sum(axis=tuple(range(1, size.ndim))) for size in sizes], axis=0)


class LoadedExport:
    """One version's folder, ready to be called from any number of threads.

    Search's operations are so small that handing them from thread to thread costs more than it gains. So each call
    runs on its caller's thread, and batches run side by side.

    With `for_server`, a somewhat slower executor is used, which can stop a call at its deadline. And all of a
    signature's outputs are computed, whichever are asked for: each new choice of them would cost seconds and memory
    to optimise, while callers wait.
    """

    def __init__(self, version: Path, for_server: bool = False) -> None:
        self.version, self.for_server = version, for_server
        config = tf.compat.v1.ConfigProto(intra_op_parallelism_threads=1, device_count={"GPU": 0})
        # A second pass of the graph's optimiser delays each signature's first call, and gains nothing.
        rewriting = config.graph_options.rewrite_options
        rewriting.meta_optimizer_iterations = rewriting.ONE
        if not for_server:
            config.inter_op_parallelism_threads = CALLER_THREAD
            config.experimental.executor_type = "SINGLE_THREADED_EXECUTOR"
        self.session = tf.compat.v1.Session(graph=tf.Graph(), config=config)
        try:
            with self.session.graph.as_default():
                graph = load_graph(self.session, ["serve"], str(version))
        except (OSError, RuntimeError, ValueError, DecodeError, tf.errors.OpError) as error:
            self.session.close()
            lines = [line for line in str(error).splitlines() if line.strip() and "[[" not in line]
            cause = lines[-1] if isinstance(error, tf.errors.OpError) else lines[0]  # after a graph's stack trace
            raise UserError(f"{version} is not a whole SavedModel: {cause}") from error
        self.signatures = dict(graph.signature_def)
        release_freed_memory()  # loading makes several passing copies of the graph

    def predict(
        self, signature: str, inputs: Arrays, outputs: Sequence[str] = (), seconds: float | None = None
    ) -> Arrays:
        """All of the signature's outputs, unless some are named.

        In a server, work on more than INLINE_BYTES stops with `tf.errors.DeadlineExceededError` after `seconds`.
        """
        known = self.signatures[signature]
        wanted = outputs or list(known.outputs)
        fetches = {name: known.outputs[name].name for name in (known.outputs if self.for_server else wanted)}
        feeds = {known.inputs[name].name: values for name, values in inputs.items()}
        options = tf.compat.v1.RunOptions()
        if self.for_server:
            if text_bytes(inputs).sum() <= INLINE_BYTES:
                options.inter_op_thread_pool = CALLER_THREAD
            elif seconds is not None:
                options.timeout_in_ms = max(1, math.ceil(1000 * seconds))
        found = self.session.run(fetches, feeds, options)
        return {name: found[name] for name in wanted}

    def warm_up(self) -> None:
        """The first call of each signature optimises its graph."""
        if (self.version / WARM_UP).exists():
            for record in read_records(str(self.version / WARM_UP)):
                request = prediction_log_pb2.PredictionLog.FromString(record).predict_log.request
                inputs = {name: tf.make_ndarray(tensor) for name, tensor in request.inputs.items()}
                self.predict(request.model_spec.signature_name or "serving_default", inputs)

    def close(self) -> None:
        self.session.close()
