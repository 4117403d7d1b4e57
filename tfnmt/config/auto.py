"""The rules by which settings that the user left open follow from the corpus and the run's length."""

import math
from typing import Any

from tfnmt.config.training import TrainingConfig

# About what two cores train, in float32 and in 16 bits. Fixed figures keep the choices repeatable.
SLOW_TOKENS_A_MINUTE, FAST_TOKENS_A_MINUTE = 500_000, 1_200_000
MANY_PASSES = 50  # from here on, holding back overfitting pays better than more steps do


def vocabulary_size_for(corpus_bytes: int, characters: int) -> int:
    """The corpus's characters, and merges that grow with the square root of its size."""
    merges = min(16_000, max(500, 3.7 * math.sqrt(corpus_bytes)))
    return int(round(256 + characters + merges, -2))


def natural_tokens(corpus_tokens: int) -> float:
    """How many target tokens to train on when no length is given: 70 passes, fewer on a large corpus."""
    return max(min(70 * corpus_tokens, 40e6), 3 * corpus_tokens)


def planned_tokens(length: TrainingConfig, corpus_tokens: int) -> float:
    if length.minutes:
        return length.minutes * (SLOW_TOKENS_A_MINUTE if length.precision == "float32" else FAST_TOKENS_A_MINUTE)
    if length.steps:
        return length.steps * length.batch_tokens
    return length.epochs * corpus_tokens if length.epochs else natural_tokens(corpus_tokens)


def fitted(length: TrainingConfig, corpus_tokens: int, vocabulary_size: int, fine_tuning: bool) -> dict[str, Any]:
    tokens = planned_tokens(length, corpus_tokens)
    passes = tokens / corpus_tokens
    repetitive = passes >= MANY_PASSES
    # A wider model pays only with both the data and the time to fill it.
    usable = min(tokens, 40 * corpus_tokens)
    embedding, encoder, decoder = (
        (192, 128, 256) if usable < 2.5e6 else (256, 256, 256) if usable < 30e6 else (256, 256, 512)
    )
    return {
        "embedding_size": embedding,
        "hidden_size": encoder,
        "decoder_size": decoder,
        # The more often the same pairs come round, the more there is to overfit.
        "dropout": round(min(0.35, max(0.05, 0.07 * math.log2(max(passes, 1)))), 2),
        "consistency": 4.0 if repetitive else 0.0,
        "weight_decay": 0.1 if repetitive else 0.05,
        "softmax_samples": 0 if vocabulary_size <= 2000 else 700 if tokens < 20e6 else 1500,
        "batch_tokens": 1200 if usable < 2.5e6 else 1600 if usable < 10e6 else 2400,
        "learning_rate": 0.001 if fine_tuning else 0.0035 if usable < 30e6 else 0.002,
        "validations": 5 if length.minutes or length.steps or length.epochs else 12,
    }
