"""How `model.fit` turns a batch into an update, on one device or many.

Keras's own step clips each replica's gradient before they are summed, and fails under several
workers. Here the replicas sum first, and then all apply the same update.
"""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import keras
import tensorflow as tf

from tfnmt.base.errors import UserError
from tfnmt.model import format_1
from tfnmt.model.batches import Batch, count_tokens, micro_batch, read_batch, relaxed
from tfnmt.model.fast.deferred_gradients import deferring
from tfnmt.model.keras_internals import PrebuiltModel, take_gradients_as_summed
from tfnmt.model.losses import Losses

Logs = dict[str, tf.Tensor]


class Perplexity(keras.metrics.Mean):
    """exp of the mean cross-entropy of a token."""

    def result(self) -> tf.Tensor:
        return tf.exp(super().result())


class Trainable(PrebuiltModel):
    """The training, test and prediction steps of a model that can sum its losses over a batch."""

    def summed_losses(self, source: tf.Tensor, target: tf.Tensor, seed: tf.Tensor | None = None) -> Losses:
        """With a seed, as in training."""
        raise NotImplementedError

    def compile(
        self,
        optimizer: Any = "adam",
        loss: None = None,
        *,
        seed: int = 0,
        accumulation: int = 1,
        parallel_micro_batches: int = 1,
        **kwargs: Any,
    ) -> None:
        """As in Keras, but the model has its own loss and metrics.

        Args:
            optimizer: A Keras optimiser, or its name.
            loss: Refused, as are `metrics`, `loss_weights` and `weighted_metrics`.
            seed: Dropout and sampling are functions of this and of the step's number.
            accumulation: Each replica takes its rows in so many turns, to save memory.
            parallel_micro_batches: Each turn is so many micro-batches side by side, to fill a CPU's cores.
            **kwargs: Keras's other arguments. XLA is off unless `jit_compile=True`.
        """
        refused = {"loss": loss} | {name: kwargs.get(name) for name in ("metrics", "loss_weights", "weighted_metrics")}
        if given := [name for name, value in refused.items() if value]:
            raise UserError(
                f"Seq2Seq.compile takes no {given[0]}=. Its loss is set by ModelConfig, and it reports loss and "
                "perplexity. For BLEU, give fit a tfnmt.BleuValidation callback."
            )
        if unbuilt := [layer.name for layer in self.layers if not layer.built]:
            raise UserError(f"{unbuilt[0]} has no weights yet. Start it with a keras.Input, or call it on a batch.")
        super().compile(optimizer, **kwargs | {"jit_compile": kwargs.get("jit_compile") is True})
        self.seed, self.accumulation, self.parallel_micro_batches = seed, accumulation, parallel_micro_batches
        self.mean_loss, self.perplexity = keras.metrics.Mean(name="loss"), Perplexity(name="perplexity")
        with self.distribute_strategy.scope():
            if not self.optimizer.built:
                self.optimizer.build(self.trainable_weights)
        take_gradients_as_summed(self.optimizer)

    def get_compile_config(self) -> dict | None:
        config = super().get_compile_config()
        return config and config | {
            name: getattr(self, name) for name in ("seed", "accumulation", "parallel_micro_batches")
        }

    def compile_from_config(self, config: dict) -> None:
        self.compile(**keras.saving.deserialize_keras_object(format_1.migrate_compile_config(config)))

    @property
    def metrics(self) -> list[keras.metrics.Metric]:
        return [self.mean_loss, self.perplexity] if self.compiled else []

    @property
    def micro_batches(self) -> int:
        return self.accumulation * self.parallel_micro_batches

    def train_step(self, data: Batch) -> Logs:
        """One update. `loss` and `perplexity` are the epoch's so far; the other values are this step's."""
        strategy = self.distribute_strategy
        on_each_replica = strategy.run(self.gradients, (data,))
        gradients, losses, tokens = strategy.experimental_local_results(on_each_replica)[0]
        norm = tf.linalg.global_norm(gradients) / self.optimizer.scale_loss(1.0)
        finite = tf.math.is_finite(norm)

        def apply() -> None:
            if strategy.num_replicas_in_sync > 1:
                strategy.run(self.optimizer.apply, (on_each_replica[0],))
            else:  # XLA fuses the dozen passes over each weight, and the shapes never change
                tf.function(self.optimizer.apply, jit_compile=True, autograph=False)(gradients)

        if isinstance(self.optimizer, keras.optimizers.LossScaleOptimizer):
            apply()  # it skips the step itself, and lowers its scale
        else:
            tf.cond(finite, apply, lambda: None)
        logs = self.update_metrics(tf.where(finite, losses, 0.0), tf.where(finite, tokens, 0.0))
        means = {"step_loss": losses[0] / tokens, "step_cross_entropy": losses[1] / tokens}
        return logs | means | {"gradient_norm": norm, "tokens": tokens}

    def gradients(self, batch: Batch) -> tuple[list[tf.Tensor], tf.Tensor, tf.Tensor]:
        """On each replica: the whole batch's gradients, its summed Losses as [2], and its target tokens."""
        replicas = tf.distribute.get_replica_context()
        tokens = replicas.all_reduce("SUM", count_tokens(batch[1]))
        differentiate = self.micro_batch_gradients
        if self.jit_compile:
            differentiate = tf.function(differentiate, jit_compile=True)

        def add(number: tf.Tensor, sums: list[tf.Tensor]) -> tuple:
            more = differentiate(batch, number, tokens)
            return number + 1, [old + tf.reshape(new, old.shape) for old, new in zip(sums, more, strict=True)]

        if self.micro_batches == 1:
            sums = differentiate(batch, 0, tokens)
        else:
            zeros = [*(tf.zeros(weight.shape) for weight in self.trainable_weights), tf.zeros([2])]
            _, sums = tf.while_loop(
                lambda number, _: number < self.micro_batches,
                add,
                (0, zeros),
                parallel_iterations=self.parallel_micro_batches,
            )
        *gradients, losses = replicas.all_reduce("SUM", sums)
        return gradients, losses, tokens

    def micro_batch_gradients(self, batch: Batch, number: tf.Tensor | int, tokens: tf.Tensor) -> list[tf.Tensor]:
        """The gradients of one micro-batch's share of the mean loss, followed by its summed Losses as [2]."""
        replica = tf.distribute.get_replica_context().replica_id_in_sync_group
        seed = tf.cast([self.seed, replica * self.micro_batches + number], tf.int64)
        seed = tf.random.fold_in(seed, tf.cast(self.optimizer.iterations, tf.int64))
        with tf.GradientTape() as tape, deferring(not self.jit_compile):
            losses = self.regularised_losses(micro_batch(batch, number, self.micro_batches), seed)
            loss = self.optimizer.scale_loss(losses[0] / tokens)
        gradients = tape.gradient(loss, self.trainable_weights, unconnected_gradients="zero")
        # Keras squares a sparse gradient's repeated rows before summing them, which corrupts both
        # Adam and clipping. So optimisers only ever see dense ones.
        return [*map(tf.convert_to_tensor, gradients), losses]

    def regularised_losses(self, batch: Batch, seed: tf.Tensor | None = None) -> tf.Tensor:
        """The summed Losses as [2], where each token also pays for any regularisers in a custom encoder."""
        total, cross_entropy = self.summed_losses(*batch, seed)
        for penalty in self.losses:
            total += tf.cast(penalty, tf.float32) * count_tokens(batch[1])
        return tf.stack([total, cross_entropy])

    def test_step(self, data: Batch) -> Logs:
        """`loss` and `perplexity` so far, without dropout and over the whole vocabulary."""

        def on_replica(batch: Batch) -> tuple[tf.Tensor, tf.Tensor]:
            return self.regularised_losses(micro_batch(batch, 0, 1)), count_tokens(batch[1])

        strategy = self.distribute_strategy
        losses, tokens = (strategy.reduce("SUM", sums, None) for sums in strategy.run(on_replica, (data,)))
        return self.update_metrics(losses, tokens)

    def predict_step(self, data: Any) -> tf.Tensor:
        return self(read_batch(data), training=False)

    def update_metrics(self, losses: tf.Tensor, tokens: tf.Tensor) -> Logs:
        means = tf.math.divide_no_nan(losses, tokens)
        self.mean_loss.update_state(means[0], tokens)
        self.perplexity.update_state(means[1], tokens)
        return {metric.name: metric.result() for metric in self.metrics}

    def make_train_function(self, force: bool = False) -> None:
        if force or self.train_function is None:  # type: ignore[has-type]
            self.train_function = self.make_function(self.train_step)

    def make_test_function(self, force: bool = False) -> None:
        if force or self.test_function is None:  # type: ignore[has-type]
            self.test_function = self.make_function(self.test_step)

    def make_function(self, step: Callable[[Batch], Logs]) -> Callable[[Iterator], Logs]:
        """What Keras calls with its data. Unlike Keras's own, it traces `step` once for batches of all sizes."""

        @functools.cache
        def traced(spec: tuple) -> Callable[[Batch], Logs]:
            return tf.function(step, input_signature=[spec], autograph=False)

        def function(iterator: Iterator) -> Logs:
            logs = None
            for data in itertools.islice(iterator, self.steps_per_execution):
                batch = read_batch(data)
                logs = step(batch) if self.run_eagerly else traced(relaxed(batch, iterator))(batch)
            if logs is None:
                raise StopIteration
            return logs

        return function
