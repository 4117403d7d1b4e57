from hypothesis import given
from hypothesis import strategies as st

from tfnmt.config import auto
from tfnmt.config.resolve import Settings

corpus_tokens = st.integers(1, 9).flatmap(lambda digits: st.integers(10 ** (digits - 1), 10**digits))
budgets = st.floats(1e4, 1e10)
SIZES = ("embedding_size", "hidden_size", "decoder_size", "batch_tokens")


def fitted(tokens, given=None, **load):
    return auto.fitted(given or {}, auto.Workload(own_tokens=tokens, **load))


def timed(tokens, budget, **load):
    return fitted(tokens, {"minutes": 10}, affordable_tokens=budget, **load)


@given(corpus_tokens, budgets, st.just(0) | corpus_tokens, st.just(0) | corpus_tokens, st.integers(1, 64))
def test_every_choice_is_a_valid_setting(tokens, budget, background, replay, devices):
    others = {"background_tokens": background, "replay_tokens": replay}
    for chosen in (fitted(tokens, **others), timed(tokens, budget, devices=devices, **others)):
        assert chosen.items() <= Settings.of(chosen).values().items()


@given(corpus_tokens, budgets, st.floats(1, 100))
def test_more_time_never_shrinks_the_model_or_weakens_regularisation(tokens, budget, factor):
    short, long = timed(tokens, budget), timed(tokens, budget * factor)
    for name in (*SIZES, "dropout", "consistency"):
        assert short[name] <= long[name], name


def test_weight_decay_is_strong_only_in_a_short_run_from_a_random_start():
    decays = [fitted(10**8, {"steps": steps})["weight_decay"] for steps in (500, 2000, 8000, 100_000)]
    assert decays == [0.4, 0.4, 0.1, 0.05]
    assert fitted(10**6, {"steps": 500}, fine_tuning=True)["weight_decay"] == 0.05


def test_sizes_go_on_growing_with_the_corpus_the_budget_and_the_devices():
    small, large = timed(10**9, 5e7), timed(10**9, 1e9)
    assert all(small[name] < large[name] for name in SIZES)
    assert timed(10**9, 5e7, devices=8)["batch_tokens"] == 8 * small["batch_tokens"]
    assert timed(10**5, 1e9)["decoder_size"] < large["decoder_size"]


@given(corpus_tokens, st.integers(1, 10**6))
def test_steps_are_planned_with_the_batch_that_they_get(tokens, steps):
    chosen = fitted(tokens, {"steps": steps})
    as_epochs = {"epochs": max(0.001, steps * chosen["batch_tokens"] / tokens), "batch_tokens": chosen["batch_tokens"]}
    assert chosen["dropout"] == fitted(tokens, as_epochs)["dropout"]


def test_known_plans():
    assert [fitted(508_000, {"steps": 2000})[name] for name in SIZES] == [192, 120, 240, 1200]
    assert fitted(400_000, {"steps": 10_000})["consistency"] > 0  # sixty passes


@given(corpus_tokens, budgets, st.booleans())
def test_chosen_sizes_suit_dot_attention(tokens, budget, bidirectional):
    options = {"minutes": 1, "attention": "dot", "bidirectional": bidirectional}
    Settings.of(fitted(tokens, options, affordable_tokens=budget) | options)


def test_a_small_corpus_is_not_worn_out_beside_a_large_background():
    chosen = fitted(20_000, {"steps": 3000, "batch_tokens": 2000}, background_tokens=10**7)
    own_share = 1 - chosen["background_share"] * (1 - chosen["own_finish"])
    assert 20 < own_share * 6e6 / 20_000 <= 41 and chosen["own_finish"] > 0


@given(corpus_tokens)
def test_an_open_ended_run_sees_the_corpus_a_bounded_number_of_times(tokens):
    assert 3 <= auto.natural_tokens(tokens) / tokens <= 70
