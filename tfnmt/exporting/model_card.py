"""A model's numbered versions, and the card in each that says how it was made and how it scored."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tfnmt.base.errors import UserError
from tfnmt.base.files import read_json
from tfnmt.base.languages import same_language
from tfnmt.config.search import SearchConfig
from tfnmt.runs.folder import Run

EXPORT_FORMAT = 1
CARD = Path("assets.extra/model_card.json")
FILE_SETTINGS = ("train", "valid", "init_from", "vocabulary_from")  # paths, which an export keeps to itself

Card = dict[str, Any]


def versions(base: Path) -> list[Path]:
    """Oldest first. As in TF Serving, any folder whose name is a number is a version."""
    found = (path for path in base.glob("*") if re.fullmatch("[0-9]+", path.name) and path.is_dir())
    return sorted(found, key=lambda path: int(path.name))


def read_card(version: Path) -> Card:
    """Empty for a version that something else exported."""
    card = read_json(version / CARD) if (version / CARD).exists() else {}
    if card.get("format", 0) > EXPORT_FORMAT:
        raise UserError(f"{version} has format {card['format']}, from a newer tfnmt. Upgrade to open it.")
    return card


def new_card(languages: tuple[str | None, str | None], search: SearchConfig, glossary_terms: int = 0) -> Card:
    named = dict(zip(("source_lang", "target_lang"), languages, strict=True))
    return {"format": EXPORT_FORMAT, **named, "search": asdict(search), "glossary_terms": glossary_terms}


def describe(
    members: Sequence[tuple[Run, int]],
    search: SearchConfig,
    bleu: float,
    signature: str,
    glossary_terms: int = 0,
) -> Card:
    """For runs at the given steps, scored on the first one's validation set."""
    first = members[0][0]
    return new_card(first.languages, search, glossary_terms) | {
        "bleu": bleu,
        "bleu_signature": signature,
        "validation_set": hashlib.sha256(json.dumps(sorted(first.validation)).encode()).hexdigest()[:20],
        "runs": [
            {
                "name": run.folder.resolve().name,
                "id": run.record["id"],
                "step": step,
                "data": run.record["data"],
                "settings": {
                    name: value for name, value in run.record["settings"].items() if name not in FILE_SETTINGS
                },
            }
            for run, step in members
        ],
    }


def version_of(base: Path, card: Card) -> Path | None:
    """The newest version, if it has this very card."""
    return next((version for version in versions(base)[-1:] if read_card(version) == card), None)


def check_own(base: Path, run: Run) -> None:
    """A server puts the highest version live by itself, so `fit` never adds to another run's model."""
    for version in versions(base):
        if not run.exists() or [made["id"] for made in read_card(version).get("runs", [])] != [run.record["id"]]:
            raise UserError(
                f"{base} holds a model from another run, and a new version there would go live. Fit under "
                f"another --name, then: tfnmt export {run.folder.parent}/NEW --name {base.name}"
            )


def objection(live: Card, new: Card) -> str | None:
    """Why `new` should not take the place of `live` unasked."""
    if not live:
        return "it has no model card to compare with"
    sides = [(live[side], new[side]) for side in ("source_lang", "target_lang")]
    if any(old and (not now or not same_language(old, now)) for old, now in sides):
        old, now = (" to ".join(code or "an unnamed language" for code in codes) for codes in zip(*sides, strict=True))
        return f"it translates {old}, and the new model {now}"
    if is_comparable(live, new) and new["bleu"] < live["bleu"] - 1e-9:
        return f"its BLEU is {live['bleu']:.2f}, and the new model's only {new['bleu']:.2f}"
    return None


def is_comparable(live: Card, new: Card) -> bool:
    return all(key in live and live[key] == new.get(key) for key in ("validation_set", "bleu_signature"))
