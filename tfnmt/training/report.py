"""What a run tells its user before and after training."""

import shlex
from itertools import batched
from pathlib import Path

from tfnmt.base import runtime
from tfnmt.base.console import note
from tfnmt.config.schema import flag
from tfnmt.data.corpus import Corpus
from tfnmt.exporting.guard import FAILED_BLEU, Candidate
from tfnmt.runs import checkpoints
from tfnmt.runs.folder import Run
from tfnmt.training.callbacks.validation import sample_numbers
from tfnmt.training.request import Request

FEW_STEPS, FEW_EXAMPLES = 300, 2000


def surroundings(request: Request) -> None:
    if request.is_demo:
        note("No --train was given, so this is the demo: a synthetic English-Chinese corpus from a small grammar.")
        note("Its BLEU says nothing about real text.\n")
    if runtime.has_unusable_gpu():
        note(
            "Warning     This machine has an NVIDIA GPU, but TensorFlow could not load its libraries, so the CPU "
            "trains.\n            Install them with: pip install 'tfnmt[gpu]'. TF_CPP_MIN_LOG_LEVEL=0 shows why."
        )


def plan(run: Run, corpus: Corpus) -> None:
    record = run.record
    facts, languages = record.data, zip(("from", "to"), record.data.languages, strict=True)
    note(f"Corpus      {facts.pairs_read:,} pairs" + "".join(f" {word} {code}" for word, code in languages if code))
    for reason, count in facts.dropped.items():
        note(f"            {count:,} dropped: {reason}")
    if facts.held_out:
        note(f"            {facts.held_out:,} held out")
    note(
        f"Training    {facts.training_examples:,} examples, {facts.target_tokens:,} target tokens, "
        f"a vocabulary of {len(corpus.vocabulary):,}"
    )
    if run.settings.data.background:
        note(
            f"Background  {facts.background_examples:,} examples, without {facts.background_dropped:,} pairs "
            "whose sources are in your own text"
        )
    if facts.replayed_examples:
        note(f"Replay      {facts.replayed_examples:,} examples of the parent's, so that it does not forget them")
    elif run.parent_validation and record.given.get("replay_share") != 0:
        note("Warning     Nothing is replayed, since the parent's files and its cache are not at hand.")
    if facts.corrections:
        note("Validation  These are too few pairs to hold any out, so BLEU shows how well they have been learned.")
    else:
        offered = f" of {facts.validation_offered:,}" * (facts.validation_offered > facts.validation_pairs)
        note(f"Validation  {facts.validation_pairs:,}{offered} pairs, such as")
        note("            " + "  ->  ".join(text[:60] for text in corpus.validation[0]))
    if overlap := facts.validation_also_in_training:
        note(f"Warning     Training also has {overlap:,} of the validation sentences, which flatters BLEU.")
    for warning in corpus.warnings:
        note(f"Warning     {warning}")
    if record.tokens_a_minute:
        note(f"Speed       about {record.tokens_a_minute:,.0f} tokens a minute, for a model of the standard size")
    chosen = [f"{flag(name)} {record.settings[name]}" for name in record.chosen]
    if chosen:
        note("Chosen      " + f"\n{'':12}".join(map(" ".join, batched(chosen, 4, strict=False))))


def fine_tuning(run: Run, step: int) -> None:
    """What the weights of this step have gained and lost, if the run is a fine-tuning."""
    progress = checkpoints.latest_progress(run)
    own, parents = (dict(progress.bleu), dict(progress.parent_bleu)) if progress else ({}, {})
    if not progress or 0 not in own or step not in own:
        return
    if step:
        on_parents = f", and from {parents[0]:.2f} to {parents[step]:.2f} on the parent's" if parents else ""
        note(f"Fine-tuning took BLEU from {own[0]:.2f} to {own[step]:.2f} on the new pairs{on_parents}.")
    elif any(own[later] > own[0] for later in progress.forgetful):
        note(
            "Warning     The starting weights are kept, since each better checkpoint lost too much on the parent's "
            "pairs.\n            Under another --name, lower the --learning-rate, or allow it with --forgetting."
        )
    else:
        note("Warning     The starting weights are kept, since fine-tuning never beat them.")


def likely_causes(run: Run, references: list[str]) -> list[str]:
    """Of a BLEU near 0."""
    progress, facts = checkpoints.latest_progress(run), run.record.data
    causes = {
        "the run was too short": progress and progress.step < FEW_STEPS,
        "the corpus is too small, and needs --background": facts.training_examples + facts.background_examples
        < FEW_EXAMPLES,
        "the references are too short for BLEU": max(map(len, references)) < 20,
        "--valid has other languages or another direction than --train": run.settings.data.valid,
        "the --learning-rate does not suit": "learning_rate" in run.record.given,
        "sources and translations do not match line for line": True,
    }
    return [cause for cause, applies in causes.items() if applies]


def ending(run: Run, new: Candidate, base: Path) -> None:
    numbers = sample_numbers(new.pairs, 3)
    for number in numbers:
        source, reference, translation = (text[:200] for text in (*new.pairs[number], new.translations[number]))
        note(f"\n  source     {source}\n  reference  {reference}\n  model      {translation}")
    if (new.card.bleu or 0) < FAILED_BLEU:
        note("\nWarning     BLEU is near 0, so this model has not learned to translate. Likely causes:")
        for cause in likely_causes(run, [reference for _, reference in new.pairs]):
            note(f"            {cause}")
    shortest = min((new.pairs[number][0] for number in numbers), key=len)
    example = shlex.quote(" ".join(shortest.split())[:200])
    note(
        f"\nTry next:\n  echo {example} | python -m tfnmt.translate {shlex.quote(str(base))}\n"
        f"  python -m tfnmt.serve {shlex.quote(str(base.parent))}\n"
        f"  tensorboard --logdir {shlex.quote(str(run.folder.parent))}\n"
    )
