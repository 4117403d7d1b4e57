"""Every setting, declared once: each field here is both a flag and a key of `--config`."""

import math
import re
from dataclasses import dataclass, field, fields
from typing import Any, Literal, get_args, get_origin

from tfnmt.errors import UserError

LENGTHS = ("minutes", "epochs", "steps")
MAX_BEAM_SIZE = 16
MAX_ROW_BYTES = 100_000
BleuTokenizer = Literal["13a", "zh", "char", "none"]


def setting(default: Any, help: str, *, least: float | None = None, below: float | None = None) -> Any:
    return field(default=default, metadata={"help": help, "least": least, "below": below})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def unwrap(annotation: Any) -> tuple[Any, tuple]:
    """The type of a setting's values, and its choices if it has any."""
    if type(None) in get_args(annotation):
        return unwrap(get_args(annotation)[0])
    if get_origin(annotation) is Literal:
        return str, get_args(annotation)
    return get_origin(annotation) or annotation, ()


@dataclass(frozen=True, kw_only=True)
class Config:
    """Checks each field against its declared type, choices and range."""

    def __post_init__(self) -> None:
        for declared in fields(self):
            name, value = flag(declared.name), getattr(self, declared.name)
            if value is None and declared.default is None:
                continue
            kind, choices = unwrap(declared.type)
            least, below = declared.metadata["least"], declared.metadata["below"]
            if choices and value not in choices:
                raise UserError(f"{name} must be one of {', '.join(choices)}, got {value!r}.")
            if type(value) is not kind and (kind, type(value)) not in ((float, int), (tuple, list)):
                wanted = {int: "a whole number", float: "a number", bool: "true or false", tuple: "a list"}
                raise UserError(f"{name} must be {wanted.get(kind, 'text')}, got {value!r}.")
            if kind is tuple:
                object.__setattr__(self, declared.name, tuple(map(str, value)))
            if kind is float and not math.isfinite(value):
                raise UserError(f"{name} must be a finite number, got {value}.")
            if least is not None and value < least:
                raise UserError(f"{name} must be at least {least}, got {value}.")
            if below is not None and value >= below:
                raise UserError(f"{name} must be less than {below}, got {value}.")
        for broken, reason in self.conflicts():
            if broken:
                raise UserError(reason)

    def conflicts(self) -> list[tuple[Any, str]]:
        """Combinations that make no sense, each with whether it is present and the reason."""
        return []


@dataclass(frozen=True, kw_only=True)
class FormatConfig(Config):
    """Reading files"""

    source_lang: str | None = setting(None, "source language code, such as en")
    target_lang: str | None = setting(None, "target language code, such as zh-CN")
    columns: tuple[str, ...] = setting((), "source and target columns: 1-based numbers or header names")
    encoding: str = setting("utf-8", "encoding of text files")


@dataclass(frozen=True, kw_only=True)
class DataConfig(Config):
    """Data"""

    train: tuple[str, ...] = setting((), "two aligned text files, or TSV, CSV, JSONL, TMX, XLIFF, PO files")
    valid: tuple[str, ...] = setting((), "validation files; without them, pairs are held out of --train")
    init_from: str | None = setting(None, "a run to fine-tune: its vocabulary, shape and best weights")
    vocabulary_from: str | None = setting(None, "a run whose vocabulary to share, as an ensemble needs")
    tokens: Literal["subword", "word", "character"] = setting("subword", "the unit of the vocabulary")
    max_length: int = setting(200, "drop training pairs with more tokens on a side", least=1, below=4097)
    span_rate: float = setting(0.06, "share of pairs altered to teach protected spans", least=0, below=1)

    def conflicts(self) -> list[tuple[Any, str]]:
        return [
            ((self.valid or self.init_from) and not self.train, "--valid and --init-from need --train."),
            (
                self.init_from and self.vocabulary_from,
                "--init-from brings its own vocabulary. Drop --vocabulary-from.",
            ),
        ]


@dataclass(frozen=True, kw_only=True)
class ModelConfig(Config):
    """Model"""

    vocabulary_size: int = setting(8000, "tokens shared by both languages", least=2, below=500_000)
    cell: Literal["rnn", "gru", "lstm"] = setting("lstm", "recurrent cell")
    embedding_size: int = setting(256, "width of the embeddings", least=1, below=16_385)
    hidden_size: int = setting(256, "width of each encoder direction", least=1, below=16_385)
    decoder_size: int | None = setting(None, "decoder width, if not --hidden-size", least=1, below=16_385)
    encoder_layers: int = setting(1, "depth of the encoder", least=1, below=65)
    decoder_layers: int = setting(1, "depth of the decoder", least=1, below=65)
    residual: bool = setting(True, "add each stacked layer's input to its output")
    bidirectional: bool = setting(True, "read the source in both directions")
    reverse_source: bool = setting(False, "make a one-way encoder read from the end")
    attention: Literal["none", "dot", "multiplicative", "additive"] = setting("multiplicative", "score")
    summary: Literal["start", "every-step"] = setting("start", "where the source's summary enters")
    query: Literal["current", "previous"] = setting("current", "the decoder state that attends")
    input_feeding: bool = setting(True, "feed each step's output into the next")
    window: Literal["global", "monotonic", "predictive"] = setting("global", "positions that are attended")
    window_size: int = setting(10, "half-width of a local window", least=1)
    position_features: bool = setting(False, "let the score see positions and the source length")
    coverage: bool = setting(False, "let the score see the attention spent so far")
    fertility: bool = setting(False, "learn how much attention each source token needs")
    doubly_stochastic: float = setting(0.0, "weight of the loss on unevenly spent attention", least=0)
    self_attention: bool = setting(False, "also attend over the decoder's own past")
    normalise_keys: bool = setting(True, "give the multiplicative score's W m a fixed length")
    lexical_shortcut: bool = setting(True, "add source embeddings to the attended values")
    dropout: float = setting(0.2, "dropout between layers", least=0, below=0.99)
    consistency: float = setting(0.0, "weight of R-Drop's loss, which takes each pair twice", least=0)
    label_smoothing: float = setting(0.1, "probability spread over the vocabulary", least=0, below=1)
    softmax_samples: int = setting(0, "rival tokens sampled in training; 0 is the full softmax", least=0)

    @property
    def state_size(self) -> int:
        return self.decoder_size or self.hidden_size

    @property
    def memory_size(self) -> int:
        return self.hidden_size * (2 if self.bidirectional else 1)

    @property
    def copies(self) -> int:
        """How many times training takes each pair of a batch, each under its own dropout."""
        return 2 if self.consistency and self.dropout else 1

    @property
    def attention_penalty(self) -> float:
        """Fertility is learned through the doubly stochastic loss, so it brings a weight of its own."""
        return self.doubly_stochastic or (0.05 if self.fertility else 0.0)

    def conflicts(self) -> list[tuple[Any, str]]:
        blind = self.attention == "none"
        shaping = ("position_features", "coverage", "fertility", "doubly_stochastic")
        return [
            *(
                (blind and getattr(self, name), f"{flag(name)} shapes attention, and --attention is none.")
                for name in shaping
            ),
            (blind and self.window != "global", "--window limits attention, and --attention is none."),
            (blind and self.query != "current", "--query says what attends, and --attention is none."),
            (
                not blind and self.summary == "every-step",
                "--summary every-step stands in for the attention context, so it needs --attention none.",
            ),
            (
                self.reverse_source and self.bidirectional,
                "--reverse-source needs --no-bidirectional: a bidirectional encoder reads both ways.",
            ),
            (
                self.attention == "dot" and self.state_size not in (self.hidden_size, self.memory_size),
                f"--attention dot multiplies encoder and decoder states, so --decoder-size must be "
                f"{self.hidden_size} or, with both directions, {2 * self.hidden_size}; got {self.state_size}.",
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
    accumulation: int = setting(1, "parts that a batch is taken in, to save memory", least=1, below=4096)
    optimizer: Literal["adam", "adadelta"] = setting("adam", "update rule")
    learning_rate: float = setting(0.004, "peak learning rate", least=0)
    weight_decay: float = setting(0.05, "decoupled weight decay", least=0)
    clip_norm: float = setting(1.0, "limit on the gradient's global norm", least=1e-6)
    precision: Literal["auto", "float32", "bfloat16", "float16"] = setting("auto", "arithmetic in training")
    validations: int = setting(5, "how many times BLEU is measured in the run", least=1)
    checkpoint_seconds: float = setting(120.0, "time between checkpoints, besides validations", least=0)
    tokenize: BleuTokenizer | None = setting(None, "BLEU tokeniser; zh for Chinese targets, else 13a")

    def conflicts(self) -> list[tuple[Any, str]]:
        given = [flag(name) for name in LENGTHS if getattr(self, name)]
        return [(len(given) > 1, f"{' and '.join(given)} each set the run's length. Give only one.")]


@dataclass(frozen=True, kw_only=True)
class SearchConfig(Config):
    """Search"""

    beam_size: int = setting(5, "hypotheses kept; 1 is greedy", least=1, below=MAX_BEAM_SIZE + 1)
    length_penalty: float = setting(1.0, "power of the length that divides scores", least=0, below=10)
    coverage_penalty: float = setting(0.0, "weight of the penalty on unattended source tokens", least=0)
    shortlist: bool = setting(True, "score only the tokens that training saw beside the source's; faster")
    protect: bool = setting(True, "carry numbers, addresses, placeholders and tags through unchanged")
    split_sentences: bool = setting(True, "translate a paragraph sentence by sentence")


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


@dataclass(frozen=True, kw_only=True)
class ClientConfig(Config):
    """Remote models"""

    timeout: float = setting(120.0, "seconds allowed for each request", least=0.001)
    tls: bool = setting(False, "connect with TLS")
    tls_ca: str | None = setting(None, "PEM file of the authority to trust; implies --tls")


@dataclass(frozen=True, kw_only=True)
class ServerConfig(Config):
    """Server"""

    host: str = setting("127.0.0.1", "address to listen on; 0.0.0.0 opens the server to the network")
    port: int = setting(8500, "port to listen on; 0 picks a free one", least=0, below=65_536)
    max_batch_size: int = setting(256, "the most rows in a request or a merged batch", least=1)
    max_queued_rows: int = setting(1024, "rows that may wait before requests are refused", least=1)
