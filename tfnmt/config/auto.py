"""The rules by which settings that the user left open follow from the corpus and the run's length."""

import math
from dataclasses import dataclass
from typing import Any

from tfnmt.config.training import TrainingConfig

# Embedding, encoder and decoder widths, each from so many usable target tokens on.
WIDTHS: dict[float, tuple[int, int, int]] = {
    0: (192, 120, 240),  # faster than powers of two; see `model/fast/strides.py`
    2.5e6: (256, 256, 256),
    30e6: (256, 256, 512),
    150e6: (384, 384, 768),
    6e8: (512, 512, 1024),
}
STANDARD_TOKENS = 12e6  # a machine's speed is measured with the model and batch of a run this long
BATCH_TOKENS: dict[float, int] = {0: 1200, 2.5e6: 1600, 10e6: 2400, 60e6: 4800, 300e6: 9600, 1.5e9: 19_200}
DEVICE_BATCH_TOKENS = 2400  # less would leave a device of several waiting for the others
USABLE_PASSES = 40  # more over the same pairs fill no wider a model
MANY_PASSES = 50  # from here on, holding back overfitting pays better than more steps do
MOST_DECAY, DECAY_TIMES_STEPS = 0.4, 800
CORRECTION_PASSES = 30
MOST_BORROWED = 0.75  # the share of batches that a background or a parent's data may have


@dataclass(frozen=True, kw_only=True)
class Workload:
    """What there is to train on, in target tokens, and for `--minutes` what the machine can do."""

    own_tokens: int
    background_tokens: int = 0
    replay_tokens: int = 0  # of the run that is fine-tuned
    vocabulary_size: int = 8000
    fine_tuning: bool = False
    corrections: bool = False  # too few pairs to hold any out
    affordable_tokens: float = 0.0  # in the minutes given
    devices: int = 1


def vocabulary_size_for(corpus_bytes: int, characters: int) -> int:
    """The corpus's characters, and merges that grow with the square root of its size."""
    merges = min(16_000, max(500, 3.7 * math.sqrt(corpus_bytes)))
    return int(round(256 + characters + merges, -2))


def natural_tokens(corpus_tokens: float) -> float:
    """How many target tokens to train on when no length is given: 70 passes, fewer on a large corpus."""
    return max(min(70 * corpus_tokens, 40e6), 3 * corpus_tokens)


def rung(ladder: dict[float, Any], tokens: float) -> Any:
    return ladder[max(least for least in ladder if least <= tokens)]


def fitted(given: dict[str, Any], load: Workload) -> dict[str, Any]:
    """A value for each setting that follows from the work. Those in `given` take their place, and guide the rest."""
    length = TrainingConfig(**{name: value for name, value in given.items() if hasattr(TrainingConfig, name)})
    chosen: dict[str, Any] = {}
    if load.corrections and not length.has_length:
        chosen["epochs"] = CORRECTION_PASSES
    if load.replay_tokens:
        chosen["replay_share"] = round(
            min(MOST_BORROWED, load.replay_tokens / (load.own_tokens + load.replay_tokens)), 2
        )
    own_tokens = load.own_tokens / (1 - (chosen | given).get("replay_share", 0))  # a pass, with what it replays
    pass_tokens = own_tokens + load.background_tokens

    def planned_tokens(batch_tokens: int) -> float:
        if length.minutes:
            return load.affordable_tokens
        if length.steps:
            return length.steps * batch_tokens
        epochs = length.epochs or chosen.get("epochs")
        return epochs * pass_tokens if epochs else natural_tokens(pass_tokens)

    # With --steps a larger batch makes a longer run, so take the smallest batch that suits the run it makes.
    batch_tokens = given.get("batch_tokens") or BATCH_TOKENS[0]
    while "batch_tokens" not in given:
        suited = batch_for(planned_tokens(batch_tokens), pass_tokens, load)
        if suited <= batch_tokens:
            break
        batch_tokens = suited
    tokens = planned_tokens(batch_tokens)

    passes = tokens / pass_tokens
    if load.background_tokens:
        chosen |= background_mix(tokens, own_tokens, load.background_tokens)
        passes = typical_passes(tokens, own_tokens, load.background_tokens, chosen | given)
    usable = min(tokens, USABLE_PASSES * pass_tokens)
    repetitive = passes >= MANY_PASSES
    return {
        **widths(usable, given),
        # The more often the same pairs come round, the more there is to overfit.
        "dropout": round(min(0.35, max(0.05, 0.07 * math.log2(max(passes, 1)))), 2),
        "consistency": 4.0 if repetitive else 0.0,
        "weight_decay": weight_decay(tokens / batch_tokens, repetitive, load.fine_tuning),
        "softmax_samples": 0 if load.vocabulary_size <= 2000 else 400 if tokens < 20e6 else 1200,
        "batch_tokens": batch_tokens,
        "learning_rate": 0.001 if load.fine_tuning else 0.0035 if usable < 30e6 else 0.002,
        "validations": 5 if length.has_length or load.corrections else 12,
        **chosen,
    }


def weight_decay(steps: float, repetitive: bool, fine_tuning: bool) -> float:
    """Decay wears away the random start, and a short run has few steps to do that in. A parent's weights must stay."""
    least = 0.1 if repetitive else 0.05
    return least if fine_tuning else round(min(MOST_DECAY, max(least, DECAY_TIMES_STEPS / steps)), 2)


def widths(usable_tokens: float, given: dict[str, Any]) -> dict[str, int]:
    """A wider model pays only with both the data and the time to fill it."""
    embedding, encoder, decoder = rung(WIDTHS, usable_tokens)
    if given.get("attention") == "dot" and not given.get("bidirectional", True):
        encoder = decoder  # the score multiplies their states
    return {"embedding_size": embedding, "hidden_size": encoder, "decoder_size": decoder}


def batch_for(tokens: float, pass_tokens: float, load: Workload) -> int:
    """The batch for a run of so many tokens."""
    # Past 10 million tokens, a run has steps to spare however often it repeats its corpus.
    passes = USABLE_PASSES if USABLE_PASSES * pass_tokens < 10e6 else 10 * USABLE_PASSES
    usable = min(tokens, passes * pass_tokens)
    # Only some batches of a mixture are the user's own, so they are as large as a longer run's.
    batch = rung(BATCH_TOKENS, usable * (3 if load.background_tokens else 1))
    return batch if load.devices == 1 else max(batch, min(load.devices * DEVICE_BATCH_TOKENS, int(usable / 2000)))


def background_mix(tokens: float, own_tokens: float, background_tokens: int) -> dict[str, float]:
    """Batches are shared by the square roots of the sizes, as multilingual models share them among languages.
    But a small corpus comes round at most 30 times in the mixture, and 10 more at the end, alone."""
    by_size = math.sqrt(own_tokens) / (math.sqrt(own_tokens) + math.sqrt(background_tokens))
    own_share = min(max(by_size, 1 - MOST_BORROWED), 30 * own_tokens / tokens)
    return {
        "background_share": round(1 - max(own_share, 0.01), 2),
        "own_finish": round(min(0.15, max(0.01, 10 * own_tokens / tokens)), 2),
    }


def typical_passes(tokens: float, own_tokens: float, background_tokens: int, mix: dict[str, Any]) -> float:
    """How often the pair in a typical batch comes round: the geometric mean over both corpora."""
    share = mix["background_share"] * (1 - mix["own_finish"])
    own_passes, background_passes = (1 - share) * tokens / own_tokens, share * tokens / background_tokens
    return own_passes ** (1 - share) * background_passes**share
