"""The softmax's cross-entropy, which is most of a step's memory traffic, fused with its own gradient."""

import tensorflow as tf

ROW_BUCKET, COLUMN_BUCKET = 64, 128  # XLA compiles once for each shape, so sizes are rounded up
ABSENT = -1e4  # the bias of a column that is only padding


def softmax(logits: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The probabilities [rows, columns], and the log of their denominator [rows, 1]."""
    highest = tf.reduce_max(logits, axis=1, keepdims=True)
    odds = tf.exp(logits - highest)
    total = tf.reduce_sum(odds, axis=1, keepdims=True)
    return odds * (1 / total), tf.math.log(total) + highest


@tf.function(jit_compile=True, autograph=False)
def fused(
    products: tf.Tensor, bias: tf.Tensor, labels: tf.Tensor, consistency: float
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The loss and cross-entropy, summed over rows whose label is not -1, and the loss's gradient at the logits."""
    logits, real = tf.cast(products, tf.float32) + bias, tf.cast(labels >= 0, tf.float32)[:, None]
    probabilities, log_total = softmax(logits)
    loss = surprise = log_total - tf.gather(logits, tf.maximum(labels, 0)[:, None], batch_dims=1)
    errors = probabilities - tf.one_hot(labels, tf.shape(bias)[0])
    if consistency:
        # Over two twins, KL(middle || twin) sums to a difference of log denominators.
        twins = tf.reshape(logits, [-1, 2, tf.shape(bias)[0]])
        middle, log_middle = (tf.repeat(part, 2, axis=0) for part in softmax((twins[:, 0] + twins[:, 1]) / 2))
        loss += consistency * (log_total - log_middle)
        errors += consistency * (probabilities - middle)
    return tf.reduce_sum(real * loss), tf.reduce_sum(real * surprise), tf.cast(real * errors, products.dtype)


def cross_entropy(
    features: tf.Tensor,  # [tokens, width]
    table: tf.Tensor,  # [candidates, width]
    bias: tf.Tensor,  # float32 [candidates]
    labels: tf.Tensor,  # [tokens]
    consistency: float = 0.0,  # if set, rows 2n and 2n + 1 are one token under two dropout masks
) -> tuple[tf.Tensor, tf.Tensor]:
    """The loss to minimise, and the plain cross-entropy, which has no gradient. Both are summed over the tokens."""
    rows, columns = tf.shape(features)[0], tf.shape(table)[0]
    more_rows, more_columns = [0, -rows % ROW_BUCKET], [0, -columns % COLUMN_BUCKET]

    @tf.custom_gradient
    def differentiable(features: tf.Tensor, table: tf.Tensor, bias: tf.Tensor) -> tuple:
        features, table = tf.pad(features, [more_rows, [0, 0]]), tf.pad(table, [more_columns, [0, 0]])
        # The products stay outside XLA, whose own are half as fast as oneDNN's in bfloat16.
        loss, surprise, errors = fused(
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
        return (loss, surprise), lambda upstream, _: [part * tf.cast(upstream, part.dtype) for part in gradients]

    return differentiable(features, table, bias)
