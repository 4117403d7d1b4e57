"""The network's settings."""

from dataclasses import dataclass
from typing import Any, Literal

from tfnmt.config.schema import Config, flag, setting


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
    doubly_stochastic: float = setting(0.0, "weight of the loss on unevenly spent attention", least=0, tunable=True)
    self_attention: bool = setting(False, "also attend over the decoder's own past")
    normalise_keys: bool = setting(True, "give the multiplicative score's W m a fixed length")
    lexical_shortcut: bool = setting(True, "add source embeddings to the attended values")
    dropout: float = setting(0.2, "dropout between layers", least=0, below=0.99, tunable=True)
    consistency: float = setting(0.0, "weight of R-Drop's loss, which takes each pair twice", least=0, tunable=True)
    label_smoothing: float = setting(0.1, "probability spread over the vocabulary", least=0, below=1, tunable=True)
    softmax_samples: int = setting(0, "rival tokens sampled in training; 0 is the full softmax", least=0, tunable=True)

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
