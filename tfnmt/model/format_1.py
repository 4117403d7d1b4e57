"""Opens checkpoints and .keras files of format 1, whose weights have other keys.

The weights' order is the same in both formats, so the optimiser's state needs no change.
"""

from typing import Any

import h5py

from tfnmt.config.model import ModelConfig
from tfnmt.model.keras_internals import edit_weights_file

LEXICON = "layers/lexicon"  # which only format 1 has


def moves(config: ModelConfig) -> dict[str, str]:
    """Each group or weight that has moved, and where to. Those that a model lacks are passed over."""
    fed = ["feed_attentional", "feed_context"] if config.input_feeding else ["feed_context"]
    moved = {
        f"{LEXICON}/vars/0": "embedding/vars/0",
        f"{LEXICON}/vars/1": "layers/output_layer/vars/0",
        f"{LEXICON}/vars/2": "layers/output_layer/vars/1",
        f"{LEXICON}/vars/3": "layers/output_layer/vars/2",
        f"{LEXICON}/to_features": "layers/output_layer/to_features",
        "decoder/recurrence/from_input": "decoder/cells/from_input",
        "decoder/recurrence/from_state": "decoder/cells/from_state",
        "decoder/recurrence/bridge": "decoder/bridge",
        "decoder/attention/to_context": "decoder/from_summary",
        "decoder/attention/shapers/predictive_window": "decoder/attention/window",
        "decoder/attention/shapers/feature_score": "decoder/attention/alignment_bias",
        "decoder/after/self_attention": "decoder/self_attention",
        "decoder/after/combine/from_query": "decoder/from_hidden",
    }
    for number, name in enumerate(fed):
        moved[f"decoder/recurrence/from_reads/{nth('linear', number)}"] = f"decoder/{name}"

    cell = "simple_rnn" if config.cell == "rnn" else config.cell
    directions = 2 if config.bidirectional else 1
    for number in range(config.encoder_layers * directions):
        depth, direction = divmod(number, directions)
        moved[f"encoder/stack/{nth('container', depth)}/{nth(cell, direction)}"] = f"encoder/rnns/{nth(cell, number)}"
    return moved


def nth(name: str, number: int) -> str:
    """Keras's key for one of several items of a kind in a list."""
    return f"{name}_{number}" if number else name


def migrate_weights(store: Any, config: ModelConfig) -> None:
    """If Keras is about to load weights of format 1 from `store`, give them today's keys."""

    def rename(file: h5py.File) -> None:
        for old, new in moves(config).items():
            if old in file:
                file.move(old, new)

    edit_weights_file(store, rename, only_with=LEXICON)


def migrate_compile_config(config: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had another name for one argument, and stored some that it ignored, which are now refused."""
    ignored = ("loss", "loss_weights", "metrics", "weighted_metrics")
    renamed = {"lanes": "parallel_micro_batches"}
    return {renamed.get(name, name): value for name, value in config.items() if name not in ignored}
