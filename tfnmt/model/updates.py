"""How `model.fit` turns a batch into an update."""

from typing import Any

import keras
import tensorflow as tf

from tfnmt.ids import PAD


class Perplexity(keras.metrics.Mean):
    def result(self) -> tf.Tensor:
        return tf.exp(super().result())


class Trainable(keras.Model):
    """The training and test steps of a model that can sum its losses over a batch."""

    def summed_losses(
        self, source: tf.Tensor, target: tf.Tensor, seed: tf.Tensor | None = None
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The loss to minimise and the plain cross-entropy. With a seed, dropout and sampling are on."""
        raise NotImplementedError

    def compile(self, optimizer: Any = "adam", *, seed: int = 0, **kwargs: Any) -> None:
        """As in Keras. Dropout is a function of `seed` and the step."""
        super().compile(optimizer, **{"jit_compile": False} | kwargs)
        self.seed = seed
        self.perplexity = Perplexity(name="perplexity")
        self.gradient_norm = keras.metrics.Mean(name="gradient_norm")
        self.skipped = keras.metrics.Sum(name="skipped_steps")
        self.optimizer.build(self.trainable_weights)

    def gradients(self, source: tf.Tensor, target: tf.Tensor) -> tuple[list[tf.Tensor], tf.Tensor]:
        """Gradients of the loss a target token, and the summed losses [2]."""
        seed = tf.stack([self.seed, tf.cast(self.optimizer.iterations, tf.int64)])
        with tf.GradientTape() as tape:
            losses = self.summed_losses(source, target, seed)
            loss = self.optimizer.scale_loss(losses[0] / count_tokens(target))
        gradients = tape.gradient(loss, self.trainable_weights, unconnected_gradients="zero")
        # Keras squares a sparse gradient's repeated rows before summing them, which corrupts both
        # Adam and clipping. So optimisers only ever see dense ones.
        return [tf.convert_to_tensor(gradient) for gradient in gradients], tf.stack(losses)

    def train_step(self, data: tuple[tf.Tensor, tf.Tensor]) -> dict[str, tf.Tensor]:
        source, target = data
        gradients, losses = self.gradients(source, target)
        norm = tf.linalg.global_norm(gradients)
        finite = tf.math.is_finite(norm)
        apply = tf.function(self.optimizer.apply, jit_compile=True, autograph=False)

        def skip() -> None:
            self.optimizer.iterations.assign_add(1)

        tf.cond(finite, lambda: apply(gradients), skip)
        counted = tf.cast(finite, tf.float32)
        self.skipped.update_state(1 - counted)
        self.gradient_norm.update_state(tf.where(finite, norm, 0.0), counted)
        self.record(tf.where(finite, losses, 0.0), count_tokens(target), counted)
        return self.get_metrics_result()

    def test_step(self, data: tuple[tf.Tensor, tf.Tensor]) -> dict[str, tf.Tensor]:
        self.record(tf.stack(self.summed_losses(*data)), count_tokens(data[1]))
        return {"loss": self._loss_tracker.result(), "perplexity": self.perplexity.result()}

    def record(self, losses: tf.Tensor, tokens: tf.Tensor, weight: tf.Tensor | float = 1.0) -> None:
        self._loss_tracker.update_state(losses[0] / tokens, tokens * weight)
        self.perplexity.update_state(losses[1] / tokens, tokens * weight)


def count_tokens(target: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.cast(target != PAD, tf.float32))
