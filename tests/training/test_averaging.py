from types import SimpleNamespace

import numpy as np
import pytest

from tfnmt.runs.checkpoints import Progress
from tfnmt.training.callbacks.averaging import Averaging


def averaged(weight_at, steps, share=0.1):
    progress = Progress()
    averaging = Averaging(share, progress, [np.zeros(1)])
    averaging.set_model(SimpleNamespace(get_weights=lambda: [np.array([weight_at(progress.step)], float)]))
    for progress.step in range(1, steps + 1):
        averaging.on_train_batch_end(0)
    return averaging.weights()[0][0]


@pytest.mark.parametrize("steps", [100, 2000, 50_000])
def test_the_average_lags_by_its_share_of_a_run_of_any_length(steps):
    assert 1 - averaged(float, steps) / steps == pytest.approx(0.1, abs=0.025)


@pytest.mark.parametrize(("steps", "share"), [(5, 0.1), (1001, 0.0)])
def test_the_first_steps_and_a_share_of_zero_give_the_latest_weights(steps, share):
    assert averaged(float, steps, share) == steps


def test_noise_is_averaged_out():
    noise = np.random.default_rng(0).choice([-1, 1], 2001)
    assert abs(averaged(lambda step: 5 + noise[step], 2000) - 5) < 0.5
