from hypothesis import given
from hypothesis import strategies as st

from tfnmt.config import auto
from tfnmt.config.resolve import Settings
from tfnmt.config.training import TrainingConfig

corpus_tokens = st.integers(1, 9).flatmap(lambda digits: st.integers(10 ** (digits - 1), 10**digits))
minutes = st.floats(0.01, 10_000)


def fitted(tokens, **length):
    return auto.fitted(TrainingConfig(**length), tokens, 8000, fine_tuning=False)


@given(corpus_tokens, st.none() | minutes)
def test_every_choice_is_a_valid_setting(tokens, minutes):
    chosen = fitted(tokens, minutes=minutes)
    assert chosen.items() <= Settings.of(chosen).values().items()


@given(corpus_tokens, minutes, st.floats(1, 100))
def test_more_time_never_shrinks_the_model_or_weakens_regularisation(tokens, minutes, factor):
    short, long = fitted(tokens, minutes=minutes), fitted(tokens, minutes=minutes * factor)
    for name in ("embedding_size", "hidden_size", "decoder_size", "dropout", "consistency", "weight_decay"):
        assert short[name] <= long[name], name


def test_a_length_means_the_same_in_any_unit():
    passes = fitted(600_000, epochs=60)
    assert passes == fitted(600_000, steps=30_000, batch_tokens=1200)
    assert passes == fitted(600_000, minutes=30, precision="bfloat16")
    assert passes == fitted(600_000, minutes=72, precision="float32")
    assert passes["consistency"] > fitted(600_000, epochs=10)["consistency"] == 0


@given(corpus_tokens)
def test_an_open_ended_run_sees_the_corpus_a_bounded_number_of_times(tokens):
    assert 3 <= auto.natural_tokens(tokens) / tokens <= 70
