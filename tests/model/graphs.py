"""Looking into traced graphs."""

import tensorflow as tf


def nodes_of(function, *arguments):
    """Every node that the function holds, those inside its loops and branches too."""
    graph = tf.function(function, autograph=False).get_concrete_function(*arguments).graph.as_graph_def()
    return [*graph.node, *(node for inner in graph.library.function for node in inner.node_def)]
