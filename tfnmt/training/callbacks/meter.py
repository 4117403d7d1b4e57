"""Means over a stretch of training steps."""

import math
import time


class Meter:
    def __init__(self) -> None:
        self.steps, self.seconds, self.tokens = 0, 0.0, 0.0
        self.loss, self.cross_entropy, self.norm = 0.0, 0.0, 0.0
        self.began = time.monotonic()

    def begin(self) -> None:
        self.began = time.monotonic()

    def end(self, logs: dict[str, float]) -> None:
        if not math.isfinite(logs["gradient_norm"]):
            return
        self.steps += 1
        self.seconds += time.monotonic() - self.began
        self.tokens += logs["tokens"]
        self.loss += logs["step_loss"] * logs["tokens"]
        self.cross_entropy += logs["step_cross_entropy"] * logs["tokens"]
        self.norm += logs["gradient_norm"]

    def means(self) -> dict[str, float]:
        return {
            "loss": self.loss / self.tokens,
            "perplexity": math.exp(min(self.cross_entropy / self.tokens, 50)),
            "gradient_norm": self.norm / self.steps,
            "tokens_per_second": self.tokens / self.seconds,
        }
