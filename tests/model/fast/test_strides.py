import numpy as np
import pytest
import tensorflow as tf

from tests.model.graphs import nodes_in
from tests.models import padded, random_model, random_sentences

BATCH = padded(random_sentences([7, 1, 3], 1)), padded(random_sentences([3, 8, 1], 2))


def test_widened_matrices_give_the_same_gradients():
    model = random_model(spread=0.1, hidden_size=128)
    model.compile("sgd")
    in_graph, _, _ = tf.function(model.gradients, autograph=False)(BATCH)
    plain, _, _ = model.gradients(BATCH)  # eagerly, nothing is widened
    for gradient, expected in zip(in_graph, plain, strict=True):
        np.testing.assert_allclose(gradient, expected, atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize(("size", "columns"), [(128, 528), (120, 480)])
def test_search_multiplies_by_no_clashing_width_and_gets_the_same_values(size, columns):
    model = random_model(spread=0.1, hidden_size=size)

    def score():
        with model.weights_read_once():
            return model.score(*BATCH)

    np.testing.assert_allclose(score(), model.score(*BATCH), rtol=1e-5)
    graph = tf.function(score, autograph=False).get_concrete_function().graph.as_graph_def(add_shapes=True)
    products = [node for node in nodes_in(graph) if node.op == "MatMul"]
    assert max(node.attr["_output_shapes"].list.shape[0].dim[1].size for node in products) == columns
