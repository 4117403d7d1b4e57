"""Neural machine translation with attention RNNs in Keras 3 and TensorFlow."""

import importlib
from typing import Any

# Imported on first use, so that `--help` and mistakes in arguments never wait for TensorFlow.
EXPORTS = {
    "ModelConfig": "config.model",
    "SearchConfig": "config.search",
    "UserError": "base.errors",
    "load": "client.loading",
    "Attention": "model.attention",
    "Bleu": "metrics.bleu",
    "BleuValidation": "training.callbacks.validation",
    "Decoder": "model.decoder",
    "Encoder": "model.encoder",
    "Seq2Seq": "model.seq2seq",
    "beam_search": "search.decoding",
    "export_model": "exporting.saved_model",
    "load_corpus": "data.corpus",
    "train": "training.workflow",
}
__all__ = sorted(EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'tfnmt' has no attribute {name!r}")
    return getattr(importlib.import_module(f"tfnmt.{EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
