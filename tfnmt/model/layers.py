"""Small building blocks."""

from dataclasses import asdict
from typing import Any

import keras
from keras import ops

from tfnmt.config.model import ModelConfig
from tfnmt.model.deferring import product
from tfnmt.model.state import Tensor


class Configured(keras.layers.Layer):
    """A layer that a ModelConfig describes in full, so it has its weights from the start."""

    def __init__(self, config: ModelConfig | dict | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.config = ModelConfig(**config) if isinstance(config, dict) else config or ModelConfig()
        self.make_weights(self.config)
        self.built = True

    def make_weights(self, config: ModelConfig) -> None:
        raise NotImplementedError

    def part(self, kind: type, *args: Any, **kwargs: Any) -> Any:
        """A sublayer in this layer's precision."""
        return kind(*args, dtype=self.dtype_policy, **kwargs)

    def get_config(self) -> dict:
        return super().get_config() | {"config": asdict(self.config)}


class Linear(keras.layers.Layer):
    """Dense, as one flat matrix product: on sequences, Keras's own makes a weight gradient per row."""

    def __init__(
        self, inputs: int, outputs: int, bias: Any = None, initializer: str = "glorot_uniform", **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.kernel = self.add_weight((inputs, outputs), initializer, name="kernel")
        self.bias = None if bias is None else self.add_weight((outputs,), bias, name="bias")
        self.built = True

    def call(self, inputs: Tensor) -> Tensor:  # [..., inputs] to [..., outputs]
        return affine(inputs, self.kernel, self.bias)


def affine(inputs: Tensor, kernel: Tensor, bias: Tensor | None) -> Tensor:
    flat = ops.ndim(inputs) == 2
    outputs = product(inputs if flat else ops.reshape(inputs, (-1, kernel.shape[0])), kernel)
    if bias is not None:
        outputs = outputs + bias
    return outputs if flat else ops.reshape(outputs, (*ops.shape(inputs)[:-1], kernel.shape[1]))


def rms_normalise(inputs: Tensor) -> Tensor:
    exact = ops.cast(inputs, "float32")
    scale = ops.rsqrt(ops.mean(ops.square(exact), axis=-1, keepdims=True) + 1e-6)
    return inputs * ops.cast(scale, inputs.dtype)
