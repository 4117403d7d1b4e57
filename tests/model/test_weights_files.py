"""Files of format 1 are opened in tests/stored."""

import h5py
import pytest

from tests.models import random_model

EVERYTHING = {"attention": "additive", "query": "previous", "window": "predictive", "coverage": True}
EVERYTHING |= {"fertility": True, "self_attention": True, "encoder_layers": 2, "decoder_layers": 2}

# In the order of the optimiser's state. A change to a key or to the order needs a migration.
LAYERS = """
    embedding layers/output_layer layers/output_layer/to_features
    encoder/rnns/lstm/cell encoder/rnns/lstm_1/cell encoder/rnns/lstm_2/cell encoder/rnns/lstm_3/cell
    decoder/cells/from_input/linear decoder/cells/from_input/linear_1
    decoder/cells/from_state/linear decoder/cells/from_state/linear_1
    decoder/bridge decoder/feed_attentional decoder/feed_context
    decoder/attention/score/from_query decoder/attention/score/from_memory decoder/attention/score/collapse
    decoder/attention/to_values decoder/attention/to_fertility
    decoder/attention/window/from_query decoder/attention/window/collapse
    decoder/attention/alignment_bias/mix decoder/attention/alignment_bias/collapse
    decoder/self_attention/from_query decoder/self_attention/to_output decoder/from_hidden
""".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def model():
    return random_model(**EVERYTHING)


def test_the_keys_and_the_order_of_the_weights_are_those_of_format_2(model, tmp_path):
    model.save_weights(tmp_path / "model.weights.h5")
    with h5py.File(tmp_path / "model.weights.h5") as file:
        stored = [weight[()].tobytes() for layer in LAYERS for weight in file[layer]["vars"].values()]
    untrained = {weight.numpy().tobytes() for weight in model.non_trainable_weights}
    assert [weight for weight in stored if weight not in untrained] == [
        weight.numpy().tobytes() for weight in model.trainable_weights
    ]


@pytest.mark.parametrize("key", ["embedding", "encoder/rnns", "encoder/rnns/lstm_3", "decoder/bridge/vars/1"])
def test_a_weight_that_the_file_lacks_is_an_error(model, key, tmp_path):
    model.save_weights(tmp_path / "model.weights.h5")
    with h5py.File(tmp_path / "model.weights.h5", "a") as file:
        del file[key]
    with pytest.raises(ValueError, match="could not be loaded"):
        model.load_weights(tmp_path / "model.weights.h5")
