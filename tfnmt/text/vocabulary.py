"""Everything that a model has learned about its two languages' text, apart from its weights."""

import json
import re
from collections import Counter
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import sentencepiece

from tfnmt.base.writing_systems import UNSPACED, is_common
from tfnmt.text.patterns import STAND_INS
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
    shortlist: Shortlist | None = None

    @cached_property
    def pieces(self) -> list[str]:
        processor = sentencepiece.SentencePieceProcessor(model_proto=self.subwords)
        return processor.id_to_piece(list(range(len(processor))))

    @cached_property
    def restricted(self) -> np.ndarray:
        """Flags [vocabulary] of the tokens that search may write only as a copy of the source's, or if `licensed`."""
        return np.zeros(len(self), bool)

    @cached_property
    def licensed(self) -> np.ndarray:
        """int32 [vocabulary, n], padded with PAD: the restricted tokens that may translate each source token."""
        return np.zeros((len(self), 1), np.int32)

    def __len__(self) -> int:
        return len(self.pieces)

    @classmethod
    def learn(cls, sources: list[str], targets: list[str], subwords: bytes) -> "Vocabulary":
        """From cleaned sentences."""
        counts = Counter("".join(sources))
        known = {c for c, count in counts.items() if c.isalnum() or c in ".,;:!?'\"-" or count >= SIGHTINGS}
        processor = sentencepiece.SentencePieceProcessor(model_proto=subwords)
        stride = 1 + len(sources) // 5000
        source_tokens, target_tokens = (sum(map(len, processor.encode(s[::stride]))) for s in (sources, targets))
        return cls(
            subwords=subwords,
            source_characters="".join(sorted(known - set(STAND_INS))),
            spellings=usual_spellings(sources),
            sentence_characters=int(np.clip(2 * np.percentile([len(s) for s in sources], 99), 120, 400)),
            length_ratio=target_tokens / max(source_tokens, 1),
            sentence_joiner="" if is_common(UNSPACED, targets[::stride]) else " ",
        )

    @classmethod
    def train(cls, sources: list[str], targets: list[str], size: int, unit: str = "subword") -> "Vocabulary":
        return cls.learn(sources, targets, train_subwords(sources + targets, size, unit))

    def widened(self, sources: list[str], targets: list[str]) -> "Vocabulary":
        """For fine-tuning: the same tokens, knowing the new text as well as the old."""
        new = self.learn(sources, targets, self.subwords)
        return replace(
            self,
            source_characters="".join(sorted({*self.source_characters, *new.source_characters})),
            spellings=new.spellings | self.spellings,
            sentence_characters=max(self.sentence_characters, new.sentence_characters),
            length_ratio=max(self.length_ratio, new.length_ratio),
        )

    def save(self, folder: Path) -> None:
        facts = asdict(replace(self, shortlist=None))
        del facts["shortlist"]
        if self.shortlist:
            self.shortlist.save(folder / "shortlist.npz")
        (folder / "subwords.model").write_bytes(facts.pop("subwords"))
        (folder / "vocabulary.json").write_text(json.dumps(facts, ensure_ascii=False), "utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        facts = json.loads((folder / "vocabulary.json").read_text("utf-8"))
        shortlist = Shortlist.load(folder / "shortlist.npz") if (folder / "shortlist.npz").exists() else None
        return cls(subwords=(folder / "subwords.model").read_bytes(), shortlist=shortlist, **facts)


def usual_spellings(sentences: list[str], most: int = 20_000) -> dict[str, str]:
    # A sentence's first word says nothing about its usual case.
    counts = Counter(word for sentence in sentences for word in re.findall(r"[^\W\d_]+", sentence)[1:])
    usual: dict[str, str] = {}
    for word, count in counts.most_common(10 * most):
        if count >= SIGHTINGS:  # these go into the export, where a rare name has no business
            usual.setdefault(word.lower(), word)
    return dict([(key, word) for key, word in usual.items() if key != word][:most])
