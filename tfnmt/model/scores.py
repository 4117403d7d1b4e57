"""Three ways to rate each source position against a query.

`keys` is the part that depends on the source alone, computed once a sentence. A call takes
queries [batch, beams, state_size] with those keys, and returns [batch, beams, source].
"""

from keras import ops

from tfnmt.config.model import ModelConfig
from tfnmt.model.deferring import product
from tfnmt.model.layers import Configured, Linear, rms_normalise
from tfnmt.model.state import Tensor

KEY_SCALE = 0.25


class DotScore(Configured):
    """q . m, where m sums the two directions if the query is only as wide as one."""

    def make_weights(self, config: ModelConfig) -> None:
        self.directions = config.memory_size // config.state_size

    def keys(self, states: Tensor) -> Tensor:
        return ops.swapaxes(ops.add(*ops.split(states, 2, axis=-1)) if self.directions == 2 else states, 1, 2)

    def call(self, queries: Tensor, keys: Tensor) -> Tensor:
        return product(queries, keys)


class MultiplicativeScore(DotScore):
    """q' W m. With W m held at one length, attention sharpens much sooner in training."""

    def make_weights(self, config: ModelConfig) -> None:
        self.from_memory = self.part(Linear, config.memory_size, config.state_size)

    def keys(self, states: Tensor) -> Tensor:
        keys = self.from_memory(states)
        # Unscaled, the first large updates can saturate the softmax for good. The factor is part of W.
        return ops.swapaxes(KEY_SCALE * (rms_normalise(keys) if self.config.normalise_keys else keys), 1, 2)


class AdditiveScore(Configured):
    """v' tanh(W q + U m)"""

    def make_weights(self, config: ModelConfig) -> None:
        self.from_query = self.part(Linear, config.state_size, config.state_size, "zeros")
        self.from_memory = self.part(Linear, config.memory_size, config.state_size)
        self.collapse = self.part(Linear, config.state_size, 1)

    def keys(self, states: Tensor) -> Tensor:
        return self.from_memory(states)

    def call(self, queries: Tensor, keys: Tensor) -> Tensor:
        mixed = ops.tanh(ops.expand_dims(keys, 1) + ops.expand_dims(self.from_query(queries), 2))
        return ops.squeeze(self.collapse(mixed), -1)


SCORES = {"dot": DotScore, "multiplicative": MultiplicativeScore, "additive": AdditiveScore}
