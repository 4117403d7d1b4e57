"""Three ways to rate each source position against a query q (Luong et al. 2015, section 3.1).

Each has two halves. `keys(states)` takes m_i [batch, source, memory_size] and computes what depends on the
source alone, once for a sentence. A call takes queries [batch, beams, state_size] with those keys, and
returns scores [batch, beams, source].
"""

from keras import ops

from tfnmt.config.model import ModelConfig
from tfnmt.model.fast.deferred_gradients import matmul
from tfnmt.model.layers import Configured, Linear, rms_normalise
from tfnmt.model.state import Tensor

KEY_SCALE = 0.25  # without it, the first large updates can saturate the softmax for good


class DotScore(Configured):
    """score(q, m_i) = q · m_i, Luong's "dot". If q is only as wide as one direction, m_i sums the two."""

    def keys(self, states: Tensor) -> Tensor:  # [batch, state_size, source]
        if self.config.memory_size != self.config.state_size:
            forward, backward = ops.split(states, 2, axis=-1)
            states = forward + backward
        return ops.swapaxes(states, 1, 2)

    def call(self, queries: Tensor, keys: Tensor) -> Tensor:
        return matmul(queries, keys)


class MultiplicativeScore(Configured):
    """score(q, m_i) = qᵀ W m_i, Luong's "general". The constant KEY_SCALE counts as part of W.

    `normalise_keys` holds each W m_i at one length, with which attention sharpens much sooner in training.
    """

    def make_weights(self, config: ModelConfig) -> None:
        self.from_memory = self.sublayer(Linear, config.memory_size, config.state_size)  # W

    def keys(self, states: Tensor) -> Tensor:  # [batch, state_size, source]
        keys = self.from_memory(states)
        if self.config.normalise_keys:
            keys = rms_normalise(keys)
        return ops.swapaxes(KEY_SCALE * keys, 1, 2)

    def call(self, queries: Tensor, keys: Tensor) -> Tensor:
        return matmul(queries, keys)


class AdditiveScore(Configured):
    """score(q, m_i) = vᵀ tanh(W q + U m_i + b), of Bahdanau et al. 2015. Luong calls it "concat"."""

    def make_weights(self, config: ModelConfig) -> None:
        self.from_query = self.sublayer(Linear, config.state_size, config.state_size, bias="zeros")  # W and b
        self.from_memory = self.sublayer(Linear, config.memory_size, config.state_size)  # U
        self.collapse = self.sublayer(Linear, config.state_size, 1)  # v

    def keys(self, states: Tensor) -> Tensor:  # [batch, source, state_size]
        return self.from_memory(states)

    def call(self, queries: Tensor, keys: Tensor) -> Tensor:
        queries = ops.expand_dims(self.from_query(queries), 2)  # [batch, beams, 1, state_size]
        keys = ops.expand_dims(keys, 1)  # [batch, 1, source, state_size]
        return ops.squeeze(self.collapse(ops.tanh(queries + keys)), -1)


SCORES = {"dot": DotScore, "multiplicative": MultiplicativeScore, "additive": AdditiveScore}
