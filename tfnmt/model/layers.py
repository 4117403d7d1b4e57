"""Small building blocks."""

from dataclasses import asdict
from typing import Any

import keras
from keras import ops

from tfnmt.config.model import ModelConfig
from tfnmt.model.fast.deferred_gradients import matmul
from tfnmt.model.state import Tensor


class Configured(keras.layers.Layer):
    """A layer that a ModelConfig describes in full, so it has its weights from the start.

    Weight files address a sublayer by its attribute's name, and the optimiser's state by the order in
    which sublayers are assigned. A change to either needs a migration, as in `format_1.py`.

    Args:
        config: A ModelConfig, or its fields as a dictionary.
        **kwargs: As for any Keras layer, such as `dtype`.
    """

    def __init__(self, config: ModelConfig | dict | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.autocast = False  # attention weights and coverage stay float32 under mixed precision
        self.config = ModelConfig(**config) if isinstance(config, dict) else config or ModelConfig()
        self.make_weights(self.config)
        self.built = True

    def make_weights(self, config: ModelConfig) -> None:
        """Create the weights and sublayers, if there are any."""

    def sublayer(self, kind: type, *args: Any, **kwargs: Any) -> Any:
        """`kind(*args, **kwargs)`, in this layer's precision."""
        return kind(*args, dtype=self.dtype_policy, **kwargs)

    def get_config(self) -> dict:
        return super().get_config() | {"config": asdict(self.config)}


class Linear(keras.layers.Layer):
    """W x, or W x + b if `bias` names an initialiser, from [..., inputs] to [..., outputs].

    It is Keras's Dense as one flat matrix product: on sequences, Dense makes a weight gradient for each row.
    """

    def __init__(
        self, inputs: int, outputs: int, *, bias: Any = None, initializer: str = "glorot_uniform", **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.kernel = self.add_weight((inputs, outputs), initializer, name="kernel")
        self.bias = None if bias is None else self.add_weight((outputs,), bias, name="bias")
        self.built = True

    def call(self, inputs: Tensor) -> Tensor:
        return affine(inputs, self.kernel, self.bias)


def affine(inputs: Tensor, kernel: Tensor, bias: Tensor | None) -> Tensor:
    """Inputs [..., k] times a kernel [k, n], plus a bias [n], in the precision of the inputs."""
    if ops.ndim(inputs) > 2:
        outputs = affine(ops.reshape(inputs, (-1, kernel.shape[0])), kernel, bias)
        return ops.reshape(outputs, (*ops.shape(inputs)[:-1], kernel.shape[1]))
    outputs = matmul(inputs, kernel)
    return outputs if bias is None else outputs + ops.cast(bias, inputs.dtype)


def rms_normalise(inputs: Tensor) -> Tensor:
    """x / sqrt(mean(x²)) along the last axis (Zhang and Sennrich 2019)."""
    mean_square = ops.mean(ops.square(ops.cast(inputs, "float32")), axis=-1, keepdims=True)
    return inputs * ops.cast(ops.rsqrt(mean_square + 1e-6), inputs.dtype)
