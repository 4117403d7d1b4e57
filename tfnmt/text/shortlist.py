"""Which target tokens are worth scoring for a sentence. Scoring all of them is most of search's work."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

COMMON = 1000  # target tokens that every sentence may use
TRANSLATIONS = 12  # more for each of its source tokens
# SentencePiece sorts tokens by frequency. The first ones are translated by common tokens, so they need few more.
FREQUENT_BELOW, TRANSLATIONS_OF_FREQUENT = 400, 3
FORMAT_1_KEEPS = 20, 6  # for any token, and a frequent one: its models were validated with 32, and suffer from few
MOST_SIGHTINGS = 500  # of one source token; more would tell nothing new


@dataclass(frozen=True, repr=False)
class Shortlist:
    common: np.ndarray  # int32 [n]
    translations: np.ndarray  # int32 [vocabulary, n], padded with 0

    def __repr__(self) -> str:
        """Part of a cached corpus's key, so it stands for all of the content."""
        return f"Shortlist({hashlib.sha256(self.common.tobytes() + self.translations.tobytes()).hexdigest()})"

    @classmethod
    def learn(cls, sources: list[np.ndarray], targets: list[np.ndarray], size: int) -> Shortlist:
        """A token's translations are those most often seen in its sentences' translations."""
        counts = np.bincount(np.concatenate(targets), minlength=size)
        common = np.argsort(-counts, kind="stable")[:COMMON]
        # Of two tokens seen equally often with it, the rarer is more likely to be its translation.
        weights = (counts + 1.0) ** -0.25
        weights[common] = 0

        tokens, owners = np.concatenate(sources), np.repeat(np.arange(len(sources)), list(map(len, sources)))
        sightings = np.split(owners[np.argsort(tokens, kind="stable")], np.cumsum(np.bincount(tokens))[:-1])
        translations = np.zeros((size, TRANSLATIONS), np.int32)
        for token, seen in enumerate(sightings):
            if len(seen):
                sample = seen[:: 1 + len(seen) // MOST_SIGHTINGS]
                met, together = np.unique(np.concatenate([targets[owner] for owner in sample]), return_counts=True)
                best = met[np.argsort(-together * weights[met], kind="stable")[:TRANSLATIONS]]
                translations[token, : len(best)] = best
        return cls(common.astype(np.int32), trimmed(translations, TRANSLATIONS, TRANSLATIONS_OF_FREQUENT))

    def joined(self, other: Shortlist) -> Shortlist:
        """All that either allows."""
        both = np.sort(np.hstack([self.translations, other.translations]), axis=1)
        both[:, 1:][both[:, 1:] == both[:, :-1]] = 0
        both = -np.sort(-both, axis=1)
        return Shortlist(np.union1d(self.common, other.common), both[:, : np.count_nonzero(both.any(axis=0))])

    def save(self, path: Path) -> None:
        np.savez_compressed(path, common=self.common, translations=self.translations)

    @classmethod
    def load(cls, path: Path) -> Shortlist:
        with np.load(path) as arrays:
            if "translations" in arrays:
                return cls(**arrays)
            common, translations = arrays["common"], arrays["companions"]  # format 1
        best_first = np.any(np.diff(translations) > 0)  # joining sorts them by id, and then none can be spared
        return cls(common, trimmed(translations, *FORMAT_1_KEEPS) if best_first else translations)


def trimmed(translations: np.ndarray, most: int, most_if_frequent: int) -> np.ndarray:
    """Each token's best translations."""
    translations = translations[:, :most].copy()
    translations[:FREQUENT_BELOW, most_if_frequent:] = 0
    return translations
