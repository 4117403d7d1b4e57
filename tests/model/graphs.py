"""Looking into traced graphs."""

import tensorflow as tf


def nodes_of(function, *arguments):
    return nodes_in(tf.function(function, autograph=False).get_concrete_function(*arguments).graph.as_graph_def())


def nodes_in(graph):
    """Every node that a GraphDef holds, those inside its loops and branches too."""
    return [*graph.node, *(node for inner in graph.library.function for node in inner.node_def)]
