"""Numbers and markup reach a translation as spans. So the tokens that could spell one out of nowhere are
kept from search, unless the source has them as text or the corpus shows them as translations: May as 5月."""

import re

import numpy as np

from tfnmt.base.ids import FIRST_ORDINARY
from tfnmt.text.cooccurrence import Cooccurrence
from tfnmt.text.vocabulary import Vocabulary

SYNTAX = re.compile(r"[{}<>&$`_@\\#*\[\]|~^=]")
NUMERIC = re.compile(r"[\d%€£¥]")
MOST_LICENSED = 4  # for each source token


def learn_restrictions(vocabulary: Vocabulary, sources: list[str], targets: list[str]) -> dict[int, list[int]]:
    """`Vocabulary.restrictions`, from sentences as the model reads and writes them."""
    spelled = [chr(int(piece[3:5], 16)) if re.fullmatch("<0x[2-7].>", piece) else piece for piece in vocabulary.pieces]
    spelled = ["" if piece.startswith("<0x") else piece.lstrip("▁") for piece in spelled]
    spelled[:FIRST_ORDINARY] = [""] * FIRST_ORDINARY
    is_syntax, is_numeric = (np.array([bool(kind.search(piece)) for piece in spelled]) for kind in (SYNTAX, NUMERIC))
    restrictions: dict[int, list[int]] = {token: [] for token in np.flatnonzero(is_syntax | is_numeric).tolist()}

    licensable = is_numeric & ~is_syntax
    source_ids, target_ids = (
        [np.unique(np.array(x, int)) for x in vocabulary.processor.encode(side)] for side in (sources, targets)
    )
    # Where a source spells out such tokens itself, its target's are only copies.
    is_restricted = is_syntax | is_numeric
    written = [t[licensable[t] & ~is_restricted[s].any()] for s, t in zip(source_ids, target_ids, strict=True)]
    met = Cooccurrence.of(source_ids, written, len(vocabulary))
    is_word = np.array([piece.isalpha() for piece in spelled])
    # One must account for a fair share of the other, and they must meet far more often than by chance.
    by_chance = met.source_count * met.target_count / len(sources)
    is_close = met.together >= np.minimum(np.maximum(3, met.source_count / 10), np.maximum(8, met.target_count / 4))
    chosen = np.flatnonzero(is_word[met.source] & is_close & (met.together > 10 * by_chance))
    licensed = np.zeros(len(vocabulary), int)
    for entry in chosen[np.argsort(-met.dice()[chosen], kind="stable")]:
        if licensed[met.source[entry]] < MOST_LICENSED:
            licensed[met.source[entry]] += 1
            restrictions[int(met.target[entry])].append(int(met.source[entry]))
    return restrictions
