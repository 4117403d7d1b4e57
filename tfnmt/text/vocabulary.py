"""Everything that a model has learned about its two languages' text, apart from its weights."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import sentencepiece

from tfnmt.base.writing_systems import UNSPACED, is_common
from tfnmt.text.conventions import Conventions
from tfnmt.text.shortlist import Shortlist
from tfnmt.text.subwords import train_subwords

SIGHTINGS = 5  # a symbol or spelling met less often than this counts as never met


@dataclass(frozen=True, kw_only=True)
class Vocabulary:
    subwords: bytes  # a SentencePiece model
    source_characters: str
    spellings: dict[str, str]  # source words that usually have a capital, by their lowercase form
    sentence_characters: int  # longer sources are translated clause by clause
    length_ratio: float  # target tokens a source token
    sentence_joiner: str
    conventions: Conventions | None = None  # None in format 1
    # Tokens that could spell a number, markup or a name, each with the source tokens that it may translate.
    restrictions: dict[int, list[int]] = field(default_factory=dict)
    shortlist: Shortlist | None = None

    @cached_property
    def processor(self) -> sentencepiece.SentencePieceProcessor:
        return sentencepiece.SentencePieceProcessor(model_proto=self.subwords)

    @cached_property
    def pieces(self) -> list[str]:
        return self.processor.id_to_piece(list(range(len(self.processor))))

    @cached_property
    def restricted(self) -> np.ndarray:
        """Flags [vocabulary] of the tokens that search may write only as a copy of the source's, or if `licensed`."""
        return np.isin(np.arange(len(self)), list(self.restrictions))

    @cached_property
    def licensed(self) -> np.ndarray:
        """int32 [vocabulary, n], padded with PAD: the restricted tokens that may translate each source token."""
        by_source = defaultdict[int, list[int]](list)
        for token, sources in self.restrictions.items():
            for source in sources:
                by_source[source].append(token)
        licensed = np.zeros((len(self), max(map(len, by_source.values()), default=1)), np.int32)
        for source, tokens in by_source.items():
            licensed[source, : len(tokens)] = tokens
        return licensed

    def __len__(self) -> int:
        return len(self.pieces)

    @classmethod
    def measure(cls, sources: list[str], targets: list[str], subwords: bytes) -> Vocabulary:
        """From sentences as the model reads and writes them."""
        processor = sentencepiece.SentencePieceProcessor(model_proto=subwords)
        stride = 1 + len(sources) // 5000
        source_tokens, target_tokens = (sum(map(len, processor.encode(s[::stride]))) for s in (sources, targets))
        return cls(
            subwords=subwords,
            source_characters=known_characters(sources),
            spellings=usual_spellings(sources),
            sentence_characters=int(np.clip(2 * np.percentile([len(s) for s in sources], 99), 120, 400)),
            length_ratio=target_tokens / max(source_tokens, 1),
            sentence_joiner="" if is_common(UNSPACED, targets[::stride]) else " ",
        )

    @classmethod
    def train(cls, sources: list[str], targets: list[str], size: int, unit: str = "subword") -> Vocabulary:
        return cls.measure(sources, targets, train_subwords(sources + targets, size, unit))

    def save(self, folder: Path) -> None:
        facts = asdict(replace(self, shortlist=None))
        del facts["shortlist"]
        if self.shortlist:
            self.shortlist.save(folder / "shortlist.npz")
        (folder / "subwords.model").write_bytes(facts.pop("subwords"))
        (folder / "vocabulary.json").write_text(json.dumps(facts, ensure_ascii=False), "utf-8")

    @classmethod
    def load(cls, folder: Path) -> Vocabulary:
        facts = json.loads((folder / "vocabulary.json").read_text("utf-8"))
        shortlist = Shortlist.load(folder / "shortlist.npz") if (folder / "shortlist.npz").exists() else None
        if facts.get("conventions"):
            facts["conventions"] = Conventions.from_json(facts["conventions"])
        facts["restrictions"] = {int(token): sources for token, sources in facts.get("restrictions", {}).items()}
        return cls(subwords=(folder / "subwords.model").read_bytes(), shortlist=shortlist, **facts)


def known_characters(sentences: list[str]) -> str:
    counts = Counter("".join(sentences))
    known = (c for c, count in counts.items() if c.isalnum() or count >= SIGHTINGS)
    return "".join(sorted(character for character in {*known, *".,;:!?'\"-"} if character >= " "))


def usual_spellings(sentences: list[str], most: int = 20_000) -> dict[str, str]:
    # A sentence's first word says nothing about its usual case.
    counts = Counter(word for sentence in sentences for word in re.findall(r"[^\W\d_]+", sentence)[1:])
    usual: dict[str, str] = {}
    for word, count in counts.most_common(10 * most):
        if count >= SIGHTINGS:  # these go into the export, where a rare name has no business
            usual.setdefault(word.lower(), word)
    return dict([(key, word) for key, word in usual.items() if key != word][:most])
