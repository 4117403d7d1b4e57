"""The loss over the logits, which are most of a step's memory traffic, fused with its own gradient.

With p = softmax(z), and p̄ as in `losses.py`:

    loss     = -log p_y + α KL(p̄ ‖ p)
    dloss/dz = (p - onehot(y)) + α (p - p̄)

So the pass that computes the loss can write its gradient too, and the probabilities are never stored.
"""

import tensorflow as tf

ROW_BUCKET, COLUMN_BUCKET = 64, 128  # XLA compiles once for each shape, so sizes are rounded up
ABSENT = -1e4  # the bias of a column that is only padding


def softmax(logits: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The probabilities [rows, columns], and the log of their denominator [rows, 1]."""
    highest = tf.reduce_max(logits, axis=1, keepdims=True)
    unnormalised = tf.exp(logits - highest)
    total = tf.reduce_sum(unnormalised, axis=1, keepdims=True)
    return unnormalised * (1 / total), tf.math.log(total) + highest


@tf.function(jit_compile=True, autograph=False)
def fused(
    products: tf.Tensor, bias: tf.Tensor, labels: tf.Tensor, consistency: float
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The loss and cross-entropy, summed over rows whose label is not -1, and the loss's gradient at the logits."""
    logits = tf.cast(products, tf.float32) + bias
    real = tf.cast(labels >= 0, tf.float32)[:, None]
    probabilities, log_total = softmax(logits)
    loss = plain = log_total - tf.gather(logits, tf.maximum(labels, 0)[:, None], batch_dims=1)
    errors = probabilities - tf.one_hot(labels, tf.shape(bias)[0])
    if consistency:
        # Over a token's two passes, KL(p̄ ‖ p) sums to a difference of log denominators.
        passes = tf.reshape(logits, [-1, 2, tf.shape(bias)[0]])
        mean_logits = (passes[:, 0] + passes[:, 1]) / 2
        consensus, consensus_log_total = (tf.repeat(part, 2, axis=0) for part in softmax(mean_logits))
        loss += consistency * (log_total - consensus_log_total)
        errors += consistency * (probabilities - consensus)
    return tf.reduce_sum(real * loss), tf.reduce_sum(real * plain), tf.cast(real * errors, products.dtype)


def cross_entropy(
    features: tf.Tensor,  # [tokens, width]
    table: tf.Tensor,  # [candidates, width]
    bias: tf.Tensor,  # float32 [candidates]
    labels: tf.Tensor,  # [tokens], as columns; -1 counts for nothing
    consistency: float = 0.0,  # if set, rows 2n and 2n + 1 are one token under two dropout masks
) -> tuple[tf.Tensor, tf.Tensor]:
    """The loss to minimise, and the plain cross-entropy, which has no gradient. Both are summed over the tokens."""
    rows, columns = tf.shape(features)[0], tf.shape(table)[0]
    more_rows, more_columns = [0, -rows % ROW_BUCKET], [0, -columns % COLUMN_BUCKET]

    @tf.custom_gradient
    def differentiable(features: tf.Tensor, table: tf.Tensor, bias: tf.Tensor) -> tuple:
        features, table = tf.pad(features, [more_rows, [0, 0]]), tf.pad(table, [more_columns, [0, 0]])
        # The products stay outside XLA, whose own are half as fast as oneDNN's in bfloat16.
        loss, plain, errors = fused(
            tf.stop_gradient(tf.matmul(features, table, transpose_b=True)),
            tf.stop_gradient(tf.pad(bias, [more_columns], constant_values=ABSENT)),
            tf.pad(labels, [more_rows], constant_values=-1),
            consistency,
        )
        gradients = (
            tf.matmul(errors, table)[:rows],
            tf.matmul(errors, features, transpose_a=True)[:columns],
            tf.cast(tf.matmul(tf.ones_like(errors[None, :, 0]), errors)[0, :columns], tf.float32),
        )
        return (loss, plain), lambda upstream, _: [part * tf.cast(upstream, part.dtype) for part in gradients]

    return differentiable(features, table, bias)
