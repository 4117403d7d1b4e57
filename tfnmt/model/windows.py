"""Local attention (Luong et al. 2015, section 3.2): only positions within D of a centre p_t are attended.

A window takes scores and returns attention weights, both float32 [batch, beams, source]. D is `window_size`.
"""

from keras import ops

from tfnmt.config.model import ModelConfig
from tfnmt.model.layers import Configured, Linear
from tfnmt.model.state import AttentionInput, Tensor

EXCLUDED = -1e9  # a score that softmax turns into exactly 0


def softmax_within(scores: Tensor, distances: Tensor, half_width: int) -> Tensor:
    return ops.softmax(scores + ops.where(ops.abs(distances) <= half_width, 0.0, EXCLUDED))


class MonotonicWindow(Configured):
    """Luong's local-m: p_t = t. Past the source's end the window waits there, so p_t = min(t, S)."""

    def call(self, scores: Tensor, inputs: AttentionInput) -> Tensor:
        centre = ops.minimum(inputs.step, inputs.length)
        return softmax_within(scores, inputs.positions - centre, self.config.window_size)


class PredictiveWindow(Configured):
    """Luong's local-p, which learns where to look.

    p_t  = S σ(vᵀ tanh(W q))
    a_ti = softmax_i(score) exp(-(i - p_t)² / (2 (D / 2)²))

    The Gaussian is what gives p_t a gradient. As in the paper, the weights are not normalised again.
    """

    def make_weights(self, config: ModelConfig) -> None:
        self.from_query = self.sublayer(Linear, config.state_size, config.state_size)  # W
        self.collapse = self.sublayer(Linear, config.state_size, 1)  # v

    def call(self, scores: Tensor, inputs: AttentionInput) -> Tensor:
        logit = self.collapse(ops.tanh(self.from_query(inputs.queries)))
        centre = inputs.length * ops.sigmoid(ops.cast(logit, "float32"))
        distances = inputs.positions - centre
        deviation = self.config.window_size / 2
        gaussian = ops.exp(-ops.square(distances) / (2 * deviation**2))
        return softmax_within(scores, distances, self.config.window_size) * gaussian


WINDOWS = {"monotonic": MonotonicWindow, "predictive": PredictiveWindow}
