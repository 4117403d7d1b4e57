"""The softmax's cross-entropy, which is most of a step's memory traffic, fused with its own gradient."""

import tensorflow as tf

ROW_BUCKET, COLUMN_BUCKET = 64, 128  # XLA compiles once for each shape, so sizes are rounded up
ABSENT = -1e4  # the bias of a column that is only padding


@tf.function(jit_compile=True, autograph=False)
def fused(products: tf.Tensor, bias: tf.Tensor, labels: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The summed cross-entropy of rows whose label is not -1, and its gradient at the logits."""
    logits = tf.cast(products, tf.float32) + bias
    highest = tf.reduce_max(logits, axis=1, keepdims=True)
    odds = tf.exp(logits - highest)
    total, real = tf.reduce_sum(odds, axis=1, keepdims=True), tf.cast(labels >= 0, tf.float32)[:, None]
    chosen = tf.gather(logits, tf.maximum(labels, 0)[:, None], batch_dims=1)
    errors = odds * (real / total) - tf.one_hot(labels, tf.shape(bias)[0])
    return tf.reduce_sum(real * (tf.math.log(total) + highest - chosen)), tf.cast(errors, products.dtype)


def cross_entropy(
    features: tf.Tensor,  # [tokens, width]
    table: tf.Tensor,  # [candidates, width]
    bias: tf.Tensor,  # float32 [candidates]
    labels: tf.Tensor,  # [tokens]
) -> tf.Tensor:
    """Summed over the tokens."""
    rows, columns = tf.shape(features)[0], tf.shape(table)[0]
    more_rows, more_columns = [0, -rows % ROW_BUCKET], [0, -columns % COLUMN_BUCKET]

    @tf.custom_gradient
    def differentiable(features: tf.Tensor, table: tf.Tensor, bias: tf.Tensor) -> tuple:
        features, table = tf.pad(features, [more_rows, [0, 0]]), tf.pad(table, [more_columns, [0, 0]])
        # The products stay outside XLA, whose own are half as fast as oneDNN's in bfloat16.
        loss, errors = fused(
            tf.stop_gradient(tf.matmul(features, table, transpose_b=True)),
            tf.stop_gradient(tf.pad(bias, [more_columns], constant_values=ABSENT)),
            tf.pad(labels, [more_rows], constant_values=-1),
        )
        gradients = (
            tf.matmul(errors, table)[:rows],
            tf.matmul(errors, features, transpose_a=True)[:columns],
            tf.cast(tf.matmul(tf.ones_like(errors[None, :, 0]), errors)[0, :columns], tf.float32),
        )
        return loss, lambda upstream: [gradient * tf.cast(upstream, gradient.dtype) for gradient in gradients]

    return differentiable(features, table, bias)
