"""All that `fit` does once its arguments are read: prepare, train, export, and say what comes next."""

import shlex
import uuid
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from tfnmt.base import runtime
from tfnmt.base.console import note
from tfnmt.base.errors import UserError
from tfnmt.base.languages import same_language
from tfnmt.config import auto
from tfnmt.config.resolve import Settings
from tfnmt.config.schema import flag
from tfnmt.data.corpus import Corpus, prepare
from tfnmt.exporting import model_card
from tfnmt.exporting.saved_model import publish
from tfnmt.inference.graph_translator import GraphTranslator
from tfnmt.runs import checkpoints
from tfnmt.runs.folder import Run
from tfnmt.training.callbacks.progress import report_corpus
from tfnmt.training.callbacks.validation import BleuValidation
from tfnmt.training.distribute import Cluster
from tfnmt.training.length_penalty import better_length_penalty
from tfnmt.training.trainer import train

# All other model settings decide which weights there are or what they mean, so fine-tuning keeps them.
TUNABLE = {"dropout", "consistency", "label_smoothing", "softmax_samples", "doubly_stochastic"}
PENALTIES = {"length_penalty", "coverage_penalty"}  # given either, the user has chosen how to rank


def prepare_and_train(
    run: Run, given: dict[str, Any], fingerprint: list, cluster: Cluster, started: float
) -> BleuValidation:
    """Start or resume a run, and train it to its end. `given` holds the user's own settings."""
    if cluster.is_chief:
        corpus = load_corpus(run, given)
        if not run.exists():
            create(run, given, fingerprint, corpus)
    cluster.agree(0.0)  # the others wait, and then read what the chief wrote
    if not cluster.is_chief:
        if not run.exists():
            raise UserError(f"This worker cannot see the chief's {run.folder}. Put --runs-dir on a shared disk.")
        corpus = load_corpus(run, given)
    settings = Settings.of(run.record["settings"] | given | {"vocabulary_size": len(corpus.vocabulary)})
    report_corpus(corpus)
    chosen = [f"{flag(name)} {run.record['settings'][name]}" for name in run.record["chosen"]]
    if chosen:
        note("Chosen      " + f"\n{'':12}".join(" ".join(chosen[at : at + 4]) for at in range(0, len(chosen), 4)))
    return train(run, settings, corpus, cluster, started)


def load_corpus(run: Run, given: dict[str, Any]) -> Corpus:
    settings, cache = Settings.of(given), run.folder.parent / ".cache"
    if run.exists():
        return prepare(
            settings.data,
            settings.reading,
            settings.search,
            cache,
            checkpoints.load_vocabulary(run),
            key=run.record["cache"],
        )
    vocabulary = given.get("vocabulary_size")
    if lender := settings.data.init_from or settings.data.vocabulary_from:
        vocabulary = checkpoints.load_vocabulary(Run(Path(lender)))
    return prepare(
        settings.data,
        settings.reading,
        settings.search,
        cache,
        vocabulary,
        widen=bool(settings.data.init_from),
    )


def create(run: Run, given: dict[str, Any], fingerprint: list, corpus: Corpus) -> None:
    asked, facts = Settings.of(given), dict(corpus.facts)
    length = replace(asked.training, precision=runtime.choose_precision(asked.training.precision))  # type: ignore[arg-type]
    fitted = auto.fitted(length, facts["target_tokens"], len(corpus.vocabulary), bool(asked.data.init_from))
    kept = inherit(Run(Path(asked.data.init_from)), given, facts) if asked.data.init_from else {}
    settings = Settings.of(fitted | kept | given | {"vocabulary_size": len(corpus.vocabulary)})
    corpus.vocabulary.save(run.folder)
    run.create(
        corpus.validation,
        id=uuid.uuid4().hex,
        given=given,
        chosen=[name for name in fitted if name not in given | kept],
        settings=settings.values(),
        fingerprint=fingerprint,
        cache=corpus.key,
        data=facts,
    )


def inherit(parent: Run, given: dict[str, Any], facts: dict[str, Any]) -> dict[str, Any]:
    """The settings that fine-tuning takes from `parent`. Unnamed languages in `facts` become its too."""
    shape = {name: value for name, value in asdict(parent.settings.model).items() if name not in TUNABLE}
    for name in sorted(shape.keys() & given.keys()):
        if given[name] != shape[name]:
            raise UserError(
                f"{parent.folder} has {flag(name)} {shape[name]}; fine-tuning cannot make it {given[name]}."
            )
    for side, old in zip(("source_lang", "target_lang"), parent.languages, strict=True):
        if old and facts[side] and not same_language(old, facts[side]):
            note(f"Warning     {parent.folder} has {flag(side)} {old}, and this corpus has {facts[side]}.")
        facts[side] = facts[side] or old
    return shape


def conclude(run: Run, validation: BleuValidation, base: Path) -> None:
    """Export the best weights under `base`, the folder of the model's versions."""
    step, bleu = checkpoints.best_of(run)
    translator, tuned = validation.translator, {}
    translator.models[0].load_weights(run.checkpoint(step))
    if not PENALTIES & run.record["given"].keys() and (better := better_length_penalty(validation)):
        note(f"\n--length-penalty {better.penalty} raises validation BLEU from {bleu:.2f} to {better.bleu:.2f}.")
        bleu, tuned = better.bleu, {"length_penalty": better.penalty}
        config = replace(translator.config, length_penalty=better.penalty)
        translator = validation.translator = GraphTranslator(translator.models, translator.vocabulary, config)
    card = model_card.describe([(run, step)], translator.config, bleu, validation.bleu.signature())
    note(f"\nExporting step {step:,}, whose validation BLEU is {bleu:.2f} ({card['bleu_signature']}).")
    # A sitting that was killed just after publishing has left this very model there.
    version = model_card.version_of(base, card) or publish(
        translator, card, base, lambda: model_card.check_own(base, run)
    )
    run.finish(step=step, bleu=bleu, version=int(version.name), tuned=tuned)

    samples = validation.samples(3)
    for source, reference, hypothesis in samples:
        note(f"\n  source     {source[:200]}\n  reference  {reference[:200]}\n  model      {hypothesis[:200]}")
    example = shlex.quote(" ".join(min((source for source, _, _ in samples), key=len).split())[:200])
    note(
        f"\nTry next:\n  echo {example} | python -m tfnmt.translate {shlex.quote(str(base))}\n"
        f"  python -m tfnmt.serve {shlex.quote(str(base.parent))}\n"
        f"  tensorboard --logdir {shlex.quote(str(run.folder.parent))}\n"
    )
    print(version)
