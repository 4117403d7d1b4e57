"""The settings of a run: its data, its optimiser and its folders."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from tfnmt.config.schema import Config, flag, setting

LENGTHS = ("minutes", "epochs", "steps")
BleuTokenizer = Literal["13a", "zh", "char", "none"]


@dataclass(frozen=True, kw_only=True)
class DataConfig(Config):
    """Data"""

    train: tuple[str, ...] = setting(
        (), "two aligned text files, or TSV, CSV, JSONL, TMX, XLIFF, PO files, or folders of them", path=True
    )
    valid: tuple[str, ...] = setting((), "validation files; without them, pairs are held out of --train", path=True)
    background: tuple[str, ...] = setting(
        (), "more text to learn the languages from, while --train decides the wording", path=True, before=()
    )
    init_from: str | None = setting(None, "a run to fine-tune: its vocabulary, shape and best weights", path=True)
    vocabulary_from: str | None = setting(None, "a run whose vocabulary to share, as an ensemble needs", path=True)
    check_corpus: bool = setting(
        True, "stop at files that are out of line, or whose sides are one language", free=True, before=False
    )
    keep_memory: bool = setting(False, "build --train into the export as its memory", free=True, before=False)
    tokens: Literal["subword", "word", "character"] = setting("subword", "the unit of the vocabulary")
    max_length: int = setting(200, "drop training pairs with more tokens on a side", least=1, below=4097)
    span_rate: float = setting(0.06, "share of pairs altered to teach protected spans", least=0, below=1)

    def conflicts(self) -> list[tuple[Any, str]]:
        return [
            (
                (self.valid or self.background or self.init_from) and not self.train,
                "--valid, --background and --init-from need --train.",
            ),
            (
                self.init_from and self.vocabulary_from,
                "--init-from brings its own vocabulary. Drop --vocabulary-from.",
            ),
        ]


@dataclass(frozen=True, kw_only=True)
class TrainingConfig(Config):
    """Training"""

    minutes: float | None = setting(None, "length of the run, as wall time of the whole command", least=0.01)
    epochs: float | None = setting(None, "length of the run, in passes over the data", least=0.001)
    steps: int | None = setting(None, "length of the run, in updates", least=1)
    seed: int = setting(1, "fixes initial weights, data order and dropout", least=0, below=2**31)
    batch_tokens: int = setting(1200, "tokens in a batch, on its longer side", least=1)
    accumulation: int = setting(1, "parts that a batch is taken in, to save memory", least=1, below=4096, free=True)
    optimizer: Literal["adam", "adadelta"] = setting("adam", "update rule")
    learning_rate: float = setting(0.004, "peak learning rate", least=0)
    weight_decay: float = setting(0.05, "decoupled weight decay", least=0)
    clip_norm: float = setting(1.0, "limit on the gradient's global norm", least=1e-6)
    word_vectors: bool = setting(True, "start the embeddings from the corpus's counts, not at random", before=False)
    averaging: float = setting(
        0.1, "share of the steps so far that exported weights are averaged over", least=0, below=1, before=0.0
    )
    precision: Literal["auto", "float32", "bfloat16", "float16"] = setting("auto", "arithmetic in training", free=True)
    validations: int = setting(5, "how many times BLEU is measured in the run", least=1)
    checkpoint_seconds: float = setting(120.0, "time between checkpoints, besides validations", least=0, free=True)
    tokenize: BleuTokenizer | None = setting(None, "BLEU tokeniser; zh for Chinese targets, else 13a")
    background_share: float = setting(0.0, "share of batches from --background", least=0, below=1, before=0.0)
    own_finish: float = setting(0.0, "last part of the run, which has no --background", least=0, below=1, before=0.0)
    replay_share: float = setting(0.0, "share of batches from the data of --init-from", least=0, below=1, before=0.0)
    forgetting: float | None = setting(
        None, "BLEU that fine-tuning may lose on the validation pairs of --init-from", least=0, before=None
    )

    @property
    def has_length(self) -> bool:
        return any(getattr(self, name) for name in LENGTHS)

    def conflicts(self) -> list[tuple[Any, str]]:
        given = [flag(name) for name in LENGTHS if getattr(self, name)]
        return [(len(given) > 1, f"{' and '.join(given)} each set the run's length. Give only one.")]


@dataclass(frozen=True, kw_only=True)
class ExportConfig(Config):
    """Export"""

    name: str | None = setting(None, "the model's name, in folders and in TF Serving")
    export_dir: str = setting("saved_models", "the folder of exports")

    def conflicts(self) -> list[tuple[Any, str]]:
        bad = self.name is not None and not re.fullmatch(r"\w[\w.-]{0,99}", self.name)
        return [(bad, f"--name takes letters, digits, and . _ or - after the first; got {self.name!r}.")]


@dataclass(frozen=True, kw_only=True)
class RunConfig(ExportConfig):
    """Run"""

    runs_dir: str = setting("runs", "the folder of runs")
    preset: Literal["sutskever", "bahdanau", "luong"] | None = setting(None, "a classic system's settings")
