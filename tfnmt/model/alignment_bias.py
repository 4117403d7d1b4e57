"""What the IBM alignment models knew, as a term that is added to any attention score."""

from keras import ops

from tfnmt.config.model import ModelConfig
from tfnmt.model.layers import Configured, Linear
from tfnmt.model.state import AttentionInput, Tensor

UNITS = 16


class AlignmentBias(Configured):
    """vᵀ tanh(W f_ti + b), float32 [batch, beams, source]. The features f_ti are either or both of:

    coverage (Tu et al. 2016)       Σ_(t' < t) a_t'i, divided by the fertility of i if that is learned
    position (Cohn et al. 2016)     log(1 + t), log(1 + i) and log(1 + S)
    """

    def make_weights(self, config: ModelConfig) -> None:
        features = config.coverage + 3 * config.position_features
        self.mix = self.sublayer(Linear, features, UNITS, bias="zeros")  # W and b
        self.collapse = self.sublayer(Linear, UNITS, 1)  # v

    def call(self, inputs: AttentionInput) -> Tensor:
        features = [inputs.coverage] if self.config.coverage else []
        if self.config.position_features:
            grid = ops.zeros_like(inputs.step * inputs.positions)  # [batch, beams, source]
            features += [grid + ops.log1p(count) for count in (inputs.step, inputs.positions, inputs.length)]
        hidden = ops.tanh(self.mix(ops.stack(features, axis=-1)))
        return ops.cast(ops.squeeze(self.collapse(hidden), -1), "float32")
