"""Writes a SavedModel, checks it, and only then gives it a version number, by an atomic rename."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

from tfnmt.base.files import new_folder
from tfnmt.base.records import checksums_of, read_record, write_record
from tfnmt.config.search import SearchConfig
from tfnmt.data.trained_sources import TrainedSources
from tfnmt.exporting.model_card import CARD, ModelCard, new_card, versions
from tfnmt.exporting.session import WARM_UP, LoadedExport
from tfnmt.inference.contract import plain_inputs
from tfnmt.inference.graph_translator import GraphTranslator
from tfnmt.inference.signatures import signatures
from tfnmt.model.seq2seq import Seq2Seq
from tfnmt.text.vocabulary import Vocabulary

# Made up, since an export should not carry sentences from its training data.
PROBES = ["A dog runs in the park. It is 2031.", "Hello {name}, <b>open</b> it", "你好。", "", "THE END"]
HIGHEST = ".highest-version"  # servers cache by number, so one is never reused, even after a rollback


def write_saved_model(
    translator: GraphTranslator, card: ModelCard, folder: Path, sources: TrainedSources | None = None
) -> None:
    # The root holds bare variables: one that holds a Keras model does not load in graph mode.
    root = tf.Module()
    root.weights = [weight.value for model in translator.models for weight in model.weights]
    root.resources = translator.resources()
    functions = signatures(translator, card.languages)
    tf.saved_model.save(root, str(folder), functions, tf.saved_model.SaveOptions(experimental_custom_gradients=False))
    (folder / CARD).parent.mkdir()
    write_record(folder / CARD, replace(card, checksums=checksums_of(folder)))
    # The rest has no checksums, since an operator may change or delete it.
    if sources:
        sources.save((folder / CARD).parent)
    with tf.io.TFRecordWriter(str(folder / WARM_UP)) as writer:
        for name in functions:
            writer.write(warm_up_request(name))
        # A server optimises the graph anew for each set of outputs, and these are what a client's drafts ask for.
        writer.write(warm_up_request("guided", ["translations", "scores", "confidence"]))


def warm_up_request(signature: str, outputs: Sequence[str] = ()) -> bytes:
    log = prediction_log_pb2.PredictionLog()
    request = log.predict_log.request
    request.model_spec.signature_name = signature
    request.output_filter.extend(outputs)
    for name, values in plain_inputs(signature, PROBES).items():
        request.inputs[name].CopyFrom(tf.make_tensor_proto(values))
    return log.SerializeToString()


def check(translator: GraphTranslator, folder: Path) -> None:
    """Load the export as the server will, and compare it with the model that it came from."""
    known = translator.vocabulary.source_characters
    words = [piece.replace("▁", " ") for piece in translator.vocabulary.pieces[-200:] if set(piece[1:]) <= set(known)]
    texts = [*PROBES, "".join(words[:8]), "".join(words[-8:])]
    expected = translator.translate(texts, np.zeros(len(texts), np.int32), False)
    with closing(LoadedExport(folder)) as export:
        export.warm_up()
        served = export.predict("guided", plain_inputs("guided", texts))  # which uses no memory
    # Rounding may break a tie either way, which changes the text but not the score.
    if not np.allclose(served["scores"][:, 0], expected.scores[:, 0], atol=0.02):
        raise RuntimeError(f"The export translates {texts} as {served['translations'][:, 0]}, unlike its model.")


def publish(
    translator: GraphTranslator,
    card: ModelCard,
    base: Path,
    guard: Callable[[], None] = lambda: None,
    sources: TrainedSources | None = None,
) -> Path:
    """Add the next version under `base`. `guard` runs once no other export can intervene, and may refuse."""
    while True:
        used = [int(version.name) for version in versions(base)]
        number = 1 + max([read_record(base / HIGHEST, int) if (base / HIGHEST).exists() else 0, *used])
        with new_folder(base / str(number)) as draft:
            if draft is None:  # another export took the number
                continue
            guard()
            write_saved_model(translator, card, draft, sources)
            check(translator, draft)
        write_record(base / HIGHEST, number)
        return base / str(number)


def export_model(
    model: Seq2Seq,
    vocabulary: Vocabulary,
    base: str | Path,
    *,
    search: SearchConfig | None = None,
    source_lang: str | None = None,
    target_lang: str | None = None,
) -> Path:
    """Publish a model that you trained yourself as the next version under `base`, and return its folder."""
    copy, search = model.portable_copy(), search or SearchConfig()
    return publish(
        GraphTranslator([copy], vocabulary, search),
        new_card((source_lang, target_lang), search),
        Path(base),
    )
