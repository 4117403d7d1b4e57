"""How `model.fit` turns a batch into an update, on one device or many.

Keras's own step clips each replica's gradient before they are summed, and fails under several
workers. Here the replicas sum first, and then all apply the same update.
"""

from collections.abc import Iterator
from typing import Any

import keras
import tensorflow as tf

from tfnmt.base.ids import END, PAD
from tfnmt.model import deferring

Batch = tuple[tf.Tensor, tf.Tensor]  # source and target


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

    def compile(
        self, optimizer: Any = "adam", *, seed: int = 0, accumulation: int = 1, lanes: int = 1, **kwargs: Any
    ) -> None:
        """As in Keras. Dropout is a function of `seed` and the step. Each replica takes its rows in
        `accumulation` turns, each of `lanes` parts side by side."""
        super().compile(optimizer, **{"jit_compile": False} | kwargs)
        self.seed, self.parts, self.lanes = seed, accumulation * lanes, lanes
        self.perplexity = Perplexity(name="perplexity")
        with self.distribute_strategy.scope():
            self.optimizer.build(self.trainable_weights)
        # The gradients arrive summed, and Keras has no switch to keep it from summing them again.
        innermost: Any = getattr(self.optimizer, "inner_optimizer", self.optimizer)
        innermost._all_reduce_sum_gradients = list

    def get_compile_config(self) -> dict | None:
        config = super().get_compile_config()
        return config and config | {"seed": self.seed, "accumulation": self.parts // self.lanes, "lanes": self.lanes}

    def compile_from_config(self, config: dict) -> None:
        self.compile(**keras.saving.deserialize_keras_object(config))

    def part_gradients(self, batch: Batch, part: tf.Tensor | int, tokens: tf.Tensor) -> list[tf.Tensor]:
        """Gradients of one part's share of the loss a token, and last its summed losses [2]."""
        replica = tf.distribute.get_replica_context().replica_id_in_sync_group
        seed = tf.cast([self.seed, replica * self.parts + part], tf.int64)
        seed = tf.random.fold_in(seed, tf.cast(self.optimizer.iterations, tf.int64))
        with tf.GradientTape() as tape, deferring.assigned(deferring.ENABLED, not self.jit_compile):
            losses = self.summed_losses(*take_part(*batch, part, self.parts), seed)
            loss = self.optimizer.scale_loss(losses[0] / tokens)
        gradients = tape.gradient(loss, self.trainable_weights, unconnected_gradients="zero")
        # Keras squares a sparse gradient's repeated rows before summing them, which corrupts both
        # Adam and clipping. So optimisers only ever see dense ones.
        return [*map(tf.convert_to_tensor, gradients), tf.stack(losses)]

    def gradients(self, batch: Batch) -> tuple[list[tf.Tensor], tf.Tensor, tf.Tensor]:
        """On each replica: the gradients, summed losses and target tokens of the global batch."""
        replicas = tf.distribute.get_replica_context()
        tokens = replicas.all_reduce("SUM", count_tokens(batch[1]))
        differentiate = tf.function(self.part_gradients, jit_compile=True) if self.jit_compile else self.part_gradients

        def add(part: tf.Tensor, sums: list[tf.Tensor]) -> tuple:
            more = differentiate(batch, part, tokens)
            return part + 1, [old + tf.reshape(new, old.shape) for old, new in zip(sums, more, strict=True)]

        if self.parts == 1:
            sums = differentiate(batch, 0, tokens)
        else:
            zeros = [*(tf.zeros(weight.shape) for weight in self.trainable_weights), tf.zeros([2])]
            _, sums = tf.while_loop(lambda part, _: part < self.parts, add, (0, zeros), parallel_iterations=self.lanes)
        *gradients, losses = replicas.all_reduce("SUM", sums)
        return gradients, losses, tokens

    def train_step(self, data: Batch) -> dict[str, tf.Tensor]:
        """`loss` and `perplexity` are the epoch's so far; the other values are this step's."""
        strategy = self.distribute_strategy
        mirrored = strategy.run(self.gradients, (data,))
        gradients, losses, tokens = strategy.experimental_local_results(mirrored)[0]
        norm = tf.linalg.global_norm(gradients) / self.optimizer.scale_loss(1.0)
        finite = tf.math.is_finite(norm)

        def apply() -> None:
            if strategy.num_replicas_in_sync > 1:
                strategy.run(self.optimizer.apply, (mirrored[0],))
            else:  # XLA fuses the dozen passes over each weight, and the shapes never change
                tf.function(self.optimizer.apply, jit_compile=True, autograph=False)(gradients)

        if isinstance(self.optimizer, keras.optimizers.LossScaleOptimizer):
            apply()  # it skips the step itself, and lowers its scale
        else:
            tf.cond(finite, apply, lambda: None)
        logs = self.record(tf.where(finite, losses, 0.0), tf.where(finite, tokens, 0.0))
        means = {"step_loss": losses[0] / tokens, "step_cross_entropy": losses[1] / tokens}
        return logs | means | {"gradient_norm": norm, "tokens": tokens}

    def test_step(self, data: Batch) -> dict[str, tf.Tensor]:
        return self.record(tf.stack(self.summed_losses(*take_part(*data, 0, 1))), count_tokens(data[1]))

    def record(self, losses: tf.Tensor, tokens: tf.Tensor) -> dict[str, tf.Tensor]:
        means = tf.math.divide_no_nan(losses, tokens)
        self._loss_tracker.update_state(means[0], tokens)
        self.perplexity.update_state(means[1], tokens)
        return {"loss": self._loss_tracker.result(), "perplexity": self.perplexity.result()}

    def make_train_function(self, force: bool = False) -> None:
        if self.train_function is not None and not force:  # type: ignore[has-type]
            return
        traced: dict = {}

        def train_function(iterator: Iterator[Batch]) -> dict[str, tf.Tensor]:
            batch = next(iterator)[:2]  # `train_on_batch` adds sample weights of None
            if self.run_eagerly:
                return self.train_step(batch)
            if not traced:  # once, for every batch shape
                spec = getattr(iterator, "element_spec", (tf.TensorSpec([None, None], tf.int32),) * 2)
                traced["step"] = tf.function(self.train_step, input_signature=[spec], autograph=False)
            return traced["step"](batch)

        self.train_function = train_function

    def _maybe_symbolic_build(self, *args: Any, **kwargs: Any) -> None:
        """The weights exist already, and Keras would average the replicas' unequal batches to make them."""


def count_tokens(target: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.cast(target != PAD, tf.float32))


def take_part(source: tf.Tensor, target: tf.Tensor, part: tf.Tensor | int, parts: int) -> Batch:
    """Every nth row. Too few rows to go round are made up with filler, whose empty targets cost nothing."""
    filler = [[0, tf.maximum(0, parts - tf.shape(source)[0])], [0, 0]]
    return tf.pad(source, filler, constant_values=END)[part::parts], tf.pad(target, filler)[part::parts]
