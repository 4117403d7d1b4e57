"""That the deferred gradients are right is tested with every pair of options, in test_seq2seq.py."""

import tensorflow as tf

from tests.models import padded, random_model, random_sentences

BATCH = padded(random_sentences([7, 1, 3], 1)), padded(random_sentences([3, 8, 1], 2))


def products_in_loops(function):
    """How many matrix products the forward loops hold in all, and how many the backward ones."""
    graph = tf.function(function, autograph=False).get_concrete_function().graph.as_graph_def()
    products = {f.signature.name: sum("MatMul" in node.op for node in f.node_def) for f in graph.library.function}
    bodies = [node.attr["body"].func.name for node in graph.node if node.op in ("While", "StatelessWhile")]
    return [sum(products[body] for body in bodies if ("_grad_" in body) == backward) for backward in (False, True)]


def test_a_step_back_makes_one_product_for_each_step_forward_where_it_would_make_two():
    model = random_model(decoder_layers=2)
    model.compile("sgd")

    def plain_gradients():
        with tf.GradientTape() as tape:
            loss = model.summed_losses(*BATCH).total
        return tape.gradient(loss, model.trainable_weights)

    # Two directions of the encoder; two layers of two, less the first one's input; feeding, attention's two, and h̃.
    assert products_in_loops(plain_gradients) == [9, 18]
    assert products_in_loops(lambda: model.gradients(BATCH)) == [9, 9]
