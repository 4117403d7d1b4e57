"""Whether a new model may take the live version's place: both translate the same pairs, and neither uses a memory."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import sacrebleu

from tfnmt.base.console import note
from tfnmt.base.errors import UserError
from tfnmt.base.languages import same_language
from tfnmt.data.trained_sources import TrainedSources
from tfnmt.exporting.model_card import ModelCard, read_card
from tfnmt.exporting.session import LoadedExport
from tfnmt.formats.entries import Pair
from tfnmt.inference.contract import plain_inputs
from tfnmt.inference.graph_translator import GraphTranslator
from tfnmt.inference.validate import bleu_of
from tfnmt.metrics.bleu import Bleu
from tfnmt.runs.folder import Run

ENOUGH_PAIRS = 50
ROUNDING = 0.1  # BLEU by which one model may differ from itself, where rounding breaks ties in search
DOMAIN_LOSS = 1.0  # BLEU that may be lost on one of two validation sets, if the other makes up for it
FAILED_BLEU = 2.0  # copying the source scores about this
BATCH_ROWS = 64


class Refused(UserError):
    """The live version stays."""


@dataclass(frozen=True)
class Candidate:
    """The model that is to be published."""

    translator: GraphTranslator
    card: ModelCard
    sources: TrainedSources | None
    pairs: list[Pair]  # its validation set
    translations: list[str]  # of those
    metric: Bleu
    runs_dir: Path  # where the live version's run may still be, with its own validation set


def check_replacement(version: Path, new: Candidate, force: bool) -> None:
    """Say how the two compare, and unless `force` refuse a new model that is worse or has lost something."""
    reasons = "; ".join(objections(version, new))
    if reasons and not force:
        raise Refused(f"{version} stays live: {reasons}. To replace it all the same, add --force.")
    if reasons:
        note(f"Warning     Replacing {version}, although {reasons}.")


def objections(version: Path, new: Candidate) -> list[str]:
    try:
        live = read_card(version)
    except UserError as error:
        return [f"it cannot be compared ({error})"]
    if not live:
        return ["it has no model card to compare with"]
    if other_languages := language_change(live, new.card):
        return [other_languages]
    reasons = []
    if live.glossary_terms and not new.card.glossary_terms:
        reasons.append(f"it has a glossary of {live.glossary_terms:,} terms, and the new model needs its --glossary")
    if live.memory_entries and not new.card.memory_entries:
        reasons.append(f"it has a memory of {live.memory_entries:,} entries, and the new model needs its --memory")
    return reasons + quality_objections(version, live, new)


def language_change(live: ModelCard, new: ModelCard) -> str | None:
    sides = zip(live.languages, new.languages, strict=True)
    if not any(old and (not now or not same_language(old, now)) for old, now in sides):
        return None
    old, now = (" to ".join(code or "an unnamed language" for code in card.languages) for card in (live, new))
    return f"it translates {old}, and the new model {now}"


def quality_objections(version: Path, live: ModelCard, new: Candidate) -> list[str]:
    live_pairs = validation_of(live, new.runs_dir)
    offered = list(dict.fromkeys(new.pairs + live_pairs))
    pairs, description = fair_pairs(offered, TrainedSources.of_model(version), new.sources)
    if not pairs:
        return ["only the new model trained on the validation pairs, so none is fair to compare them on"]

    sources = list(dict.fromkeys(source for source, _ in pairs))
    by_live = dict(zip(sources, translate_without_memory(version, sources), strict=True))
    by_new = {source: text for (source, _), text in zip(new.pairs, new.translations, strict=True)}
    if missing := [source for source in sources if source not in by_new]:
        by_new.update(zip(missing, new.translator.best(missing), strict=True))

    comparisons = [(description, pairs, ROUNDING)]
    for owner, own_pairs in ((f"version {version.name}'s", set(live_pairs)), ("the new model's", set(new.pairs))):
        part = [pair for pair in pairs if pair in own_pairs]
        if ENOUGH_PAIRS <= len(part) < len(pairs):
            comparisons.append((f"the {len(part):,} of them from {owner} validation set", part, DOMAIN_LOSS))
    reasons = []
    for description, part, allowed in comparisons:
        name, old, now = scores(part, by_live, by_new, new.metric)
        note(f"Compared    on {description}: {name} {old:.2f} for version {version.name}, {now:.2f} for the new model")
        if now < old - allowed:
            reasons.append(f"its {name} is {old:.2f} on {len(part):,} pairs, and the new model's only {now:.2f}")
    if not live_pairs and live.validation_set not in (None, new.card.validation_set):
        note(
            f"            The run of version {version.name} is not at hand, so its own validation pairs were not tried."
        )
    # On text that is strange to the live model both may fail, and the comparison then shows nothing.
    if (new.card.bleu or 0) < FAILED_BLEU <= (live.bleu or 0) - DOMAIN_LOSS:
        reasons.append(f"it had a BLEU of {live.bleu:.2f}, and the new model's is near 0")
    return reasons[:1]


def validation_of(live: ModelCard, runs_dir: Path) -> list[Pair]:
    """An export holds no sentences, so its validation set is at hand only while its run is."""
    for member in live.runs[:1]:
        run = Run(runs_dir / member.name)
        try:
            if run.record.id == member.id:
                return run.held_out
        except UserError:  # gone or damaged
            pass
    return []


def fair_pairs(pairs: list[Pair], live: TrainedSources | None, new: TrainedSources | None) -> tuple[list[Pair], str]:
    """The pairs to compare two models on, and words for them. Too few fair ones are made up with those
    that the live model trained on, which can only count against the new one."""
    sources = [source for source, _ in pairs]
    by_live, by_new = (known.contains(sources) if known else np.zeros(len(pairs), bool) for known in (live, new))
    chosen = ~by_live & ~by_new
    words = "that neither trained on" if live and new else "that neither is known to have trained on"
    if chosen.sum() < ENOUGH_PAIRS and by_live.any():
        chosen, words = chosen | by_live, f"of which the live version trained on {by_live.sum():,}"
    return [pair for pair, kept in zip(pairs, chosen, strict=True) if kept], f"{chosen.sum():,} pairs {words}"


def scores(pairs: list[Pair], live: dict[str, str], new: dict[str, str], bleu: Bleu) -> tuple[str, float, float]:
    """A metric's name, and the two models' scores. Strings too short for BLEU are judged by chrF."""
    systems = [[translations[source] for source, _ in pairs] for translations in (live, new)]
    old, now = (bleu_of(system, pairs, bleu) for system in systems)
    if old or now:
        return "BLEU", old, now
    old, now = (sacrebleu.corpus_chrf(system, [[target for _, target in pairs]]).score for system in systems)
    return "chrF", old, now


def translate_without_memory(version: Path, sources: Sequence[str]) -> list[str]:
    translations: list[str] = []
    with closing(LoadedExport(version)) as export:
        for start in range(0, len(sources), BATCH_ROWS):
            rows = [source.encode() for source in sources[start : start + BATCH_ROWS]]
            if "guided" in export.signatures:
                found = export.predict("guided", plain_inputs("guided", rows), ["translations"])["translations"][:, 0]
            else:  # format 1, which has no memory
                found = export.predict("serving_default", plain_inputs("serving_default", rows))["translation"]
            translations += [text.decode() for text in found]
    return translations
