"""What a corpus shows of how its two languages are written."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, pairwise
from typing import Any

import tensorflow as tf

from tfnmt.base.writing_systems import UNSPACED, is_common
from tfnmt.text.accelerators import without_keys
from tfnmt.text.characters import WORD_CHARACTERS
from tfnmt.text.endings import ends_inside_quotes, learn_endings, split_endings
from tfnmt.text.names import PREFIX, SUFFIX, Seen, word_keys
from tfnmt.text.normalising import normalise
from tfnmt.text.numbers import Notation
from tfnmt.text.pieces import contains, find

NOUN_SHARE = 0.17  # of the words inside sentences; with more capitals than this, they mark nouns, as in German
LETTER_SHARE = 0.003  # of the sentences
STRESSABLE_LETTERS, STRESSABLE_SHARE = 5, 0.01  # a shorter word in capitals is an acronym, unless it is this common


@dataclass(frozen=True, kw_only=True)
class Conventions:
    """A model that has these reads text under the current rules. Models of format 1 have none."""

    words: dict[int, int]  # `Seen` flags, by `word_keys`
    endings: dict[str, tuple[str, str]]  # see `learn_endings`
    capitals_mark_names: bool  # then names are spans, and the model reads the rest in lower case
    unspaced_source: bool
    notations: tuple[Notation, Notation] | None  # of the source's and the target's numbers

    @classmethod
    def learn(cls, sources: tf.Tensor, targets: tf.Tensor, languages: Sequence[str | None]) -> Conventions:
        """From masked sentence pairs."""
        sources, targets = without_keys(sources), without_keys(targets)
        unspaced = [is_common(UNSPACED, strings(side[:: 1 + len(side) // 5000])) for side in (sources, targets)]
        endings = zip(*(strings(split_endings(side)[1]) for side in (sources, targets)), strict=True)
        source_words, target_words = words_of(normalise(sources)), words_of(targets)
        in_prose = compress(source_words, contains(sources, r"\p{Ll}\.$").numpy())
        inner = [word for sentence in in_prose for word in sentence[1:]]
        capitals_mark_names = sum(word.istitle() for word in inner) <= NOUN_SHARE * len(inner) or len(inner) < 200

        seen = source_flags(source_words, target_words, unspaced[0])
        for word in usually_lowercase(target_words):
            seen[word] = seen.get(word, 0) | Seen.LOWERCASE_IN_TARGETS
        keys = word_keys(tf.constant([*seen], tf.string)).numpy().tolist()
        return cls(
            words={key: int(flags) for key, flags in zip(keys, seen.values(), strict=True)},
            endings=learn_endings(compress(endings, ~ends_inside_quotes(sources).numpy()), unspaced[1]),
            capitals_mark_names=capitals_mark_names,
            unspaced_source=unspaced[0],
            notations=notations_of(languages, unspaced),
        )

    def widened(self, new: Conventions) -> Conventions:
        """For fine-tuning. Where the new text shows whether a spelling is copied, it overrules the old."""
        verdicts = Seen.COPIED | Seen.TRANSLATED
        words = dict(self.words)
        for key, flags in new.words.items():
            overruled = verdicts if flags & verdicts else 0
            words[key] = int(words.get(key, 0) & ~int(overruled) | flags)
        return replace(self, words=words, notations=self.notations or new.notations)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Conventions:
        notations = stored["notations"] and tuple(Notation(**notation) for notation in stored["notations"])
        words = {int(key): flags for key, flags in stored["words"].items()}
        endings = {source: (read, written) for source, (read, written) in stored["endings"].items()}
        return replace(cls(**stored), words=words, endings=endings, notations=notations)


def notations_of(languages: Sequence[str | None], unspaced: Sequence[bool]) -> tuple[Notation, Notation] | None:
    """Without the languages' names, a Chinese side still tells that the two count differently."""
    guesses = [("zh" if is_unspaced else "en") if any(unspaced) else None for is_unspaced in unspaced]
    source, target = (Notation.of(code or guess) for code, guess in zip(languages, guesses, strict=True))
    return (source, target) if source and target else None


def strings(texts: tf.Tensor) -> list[str]:
    return [text.decode() for text in texts.numpy()]


def words_of(sentences: tf.Tensor) -> list[list[str]]:
    found = find(sentences, f"[{WORD_CHARACTERS}]+")
    words = list[list[str]]([] for _ in range(len(sentences)))
    for owner, word in zip(found.owner.numpy().tolist(), strings(found.text), strict=True):
        words[owner].append(word)
    return words


def source_flags(sources: list[list[str]], targets: list[list[str]], unspaced: bool) -> dict[str, int]:
    """`Seen` flags by spelling, from how often each source word stands unchanged in its target."""
    seen, kept, inner = Counter[str](), Counter[str](), Counter[str]()
    for source, target in zip(sources, targets, strict=True):
        spellings = {*target, *map(str.lower, target)}
        seen.update(source)
        kept.update(filter(spellings.__contains__, source))
        # After a lowercase word, a capital is neither the sentence's nor a title's.
        inner.update(word for before, word in pairwise(source) if before.islower())

    flags = defaultdict[str, int](int)
    for word, count in seen.items():
        lowercase, is_kept, share = word.lower(), 2 * kept[word] >= count, count / len(sources)
        if word == lowercase:
            # A lone letter is a label, as in plan B, unless it is a common word.
            is_ordinary = not (unspaced and is_kept) and (len(word) > 1 or share > LETTER_SHARE)
            is_no_acronym = len(word) >= STRESSABLE_LETTERS or (len(word) > 2 and share > STRESSABLE_SHARE)
            if is_no_acronym and not is_kept and count > 1:
                flags[word] |= Seen.STRESSABLE
        elif word.istitle():
            # From one sighting, the model cannot learn a name's translation.
            is_ordinary = not is_kept and (count > 1 or not inner[word])
            if is_kept and (inner[word] > seen[lowercase] or not seen[lowercase]):
                flags[word] |= Seen.COPIED
        else:  # URL, iPhone
            is_ordinary = not is_kept and word.isupper()
            if is_kept:
                flags[word] |= Seen.COPIED
            elif count > max(1, seen[lowercase] + seen[word.title()]):
                flags[word] |= Seen.TRANSLATED
        if is_ordinary:
            flags[lowercase] |= Seen.ORDINARY
        if is_ordinary and len(word) >= PREFIX:
            flags[lowercase[:PREFIX]] |= Seen.HAS_PREFIX
        if is_ordinary and len(word) >= SUFFIX:
            flags[lowercase[-SUFFIX:]] |= Seen.HAS_SUFFIX
    return flags


def usually_lowercase(sentences: list[list[str]]) -> list[str]:
    """The words that start sentences, and that have no capital elsewhere."""
    inner = Counter(word for sentence in sentences for word in sentence[1:])
    first = {sentence[0] for sentence in sentences if sentence and sentence[0].istitle()}
    return sorted(word.lower() for word in first if inner[word.lower()] > inner[word])
