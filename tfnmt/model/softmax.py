"""The softmax's cross-entropy, which is most of a step's memory traffic, fused with its own gradient."""

import tensorflow as tf

ROW_BUCKET, COLUMN_BUCKET = 64, 128  # XLA compiles once for each shape, so sizes are rounded up
ABSENT = -1e4  # the bias of a column that is only padding


@tf.function(jit_compile=True, autograph=False)
def fused(features: tf.Tensor, table: tf.Tensor, bias: tf.Tensor, labels: tf.Tensor) -> tuple[tf.Tensor, ...]:
    """The summed cross-entropy of rows whose label is not -1, and its gradients."""
    logits = tf.cast(tf.matmul(features, table, transpose_b=True), tf.float32) + bias
    highest = tf.reduce_max(logits, axis=1, keepdims=True)
    odds = tf.exp(logits - highest)
    total, real = tf.reduce_sum(odds, axis=1, keepdims=True), tf.cast(labels >= 0, tf.float32)[:, None]
    chosen = tf.gather(logits, tf.maximum(labels, 0)[:, None], batch_dims=1)
    errors = odds * (real / total) - tf.one_hot(labels, tf.shape(table)[0])
    low = tf.cast(errors, features.dtype)
    gradients = tf.matmul(low, table), tf.matmul(low, features, transpose_a=True), tf.reduce_sum(errors, axis=0)
    return tf.reduce_sum(real * (tf.math.log(total) + highest - chosen)), *gradients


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
        padded = (
            tf.pad(features, [more_rows, [0, 0]]),
            tf.pad(table, [more_columns, [0, 0]]),
            tf.pad(bias, [more_columns], constant_values=ABSENT),
            tf.pad(labels, [more_rows], constant_values=-1),
        )
        loss, *gradients = fused(*map(tf.stop_gradient, padded))
        sized = zip(gradients, (rows, columns, columns), strict=True)
        gradients = [gradient[:size] for gradient, size in sized]
        return loss, lambda upstream: [gradient * tf.cast(upstream, gradient.dtype) for gradient in gradients]

    return differentiable(features, table, bias)
