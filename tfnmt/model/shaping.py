"""Optional parts that shape attention: local windows, position features and coverage.

Each takes a `Glance` and returns what to add to the scores and what to multiply the weights by,
as float32 [batch, beams, source] or None. Positions count from 1, as in the papers.
"""

from typing import NamedTuple

from keras import ops

from tfnmt.config.model import ModelConfig
from tfnmt.model.layers import Configured, Linear
from tfnmt.model.state import Tensor

EXCLUDED = -1e9  # a score that softmax turns into exactly 0
FEATURE_UNITS = 16


class Glance(NamedTuple):
    queries: Tensor  # [batch, beams, state_size]
    step: Tensor  # [batch, beams, 1]
    positions: Tensor  # [1, 1, source]
    length: Tensor  # [batch, 1, 1], without padding
    coverage: Tensor  # [batch, beams, source], attention spent over attention due; None if unused


def outside(glance: Glance, centre: Tensor, half_width: int) -> Tensor:
    return ops.where(ops.abs(glance.positions - centre) <= half_width, 0.0, EXCLUDED)


class MonotonicWindow(Configured):
    def make_weights(self, config: ModelConfig) -> None:
        """It has none."""

    def shape(self, glance: Glance) -> tuple[Tensor, Tensor]:
        centre = ops.minimum(glance.step, glance.length)  # past the source's end, the window waits there
        return outside(glance, centre, self.config.window_size), None


class PredictiveWindow(Configured):
    def make_weights(self, config: ModelConfig) -> None:
        self.from_query = self.part(Linear, config.state_size, config.state_size)
        self.collapse = self.part(Linear, config.state_size, 1)

    def shape(self, glance: Glance) -> tuple[Tensor, Tensor]:
        share = ops.sigmoid(ops.cast(self.collapse(ops.tanh(self.from_query(glance.queries))), "float32"))
        centre, deviation = glance.length * share, self.config.window_size / 2
        gaussian = ops.exp(-ops.square(glance.positions - centre) / (2 * deviation**2))
        return outside(glance, centre, self.config.window_size), gaussian


class FeatureScore(Configured):
    """v' tanh(W f + b), added to any score. f holds the logs of 1 + t, 1 + i and 1 + S, and coverage."""

    def make_weights(self, config: ModelConfig) -> None:
        self.mix = self.part(Linear, 3 * config.position_features + config.coverage, FEATURE_UNITS, "zeros")
        self.collapse = self.part(Linear, FEATURE_UNITS, 1)

    def shape(self, glance: Glance) -> tuple[Tensor, Tensor]:
        features = [glance.coverage] if self.config.coverage else []
        if self.config.position_features:
            full = ops.zeros_like(glance.step * glance.positions)
            features += [full + ops.log1p(count) for count in (glance.step, glance.positions, glance.length)]
        scores = self.collapse(ops.tanh(self.mix(ops.stack(features, axis=-1))))
        return ops.cast(ops.squeeze(scores, -1), "float32"), None


WINDOWS = {"monotonic": MonotonicWindow, "predictive": PredictiveWindow}
