"""Which pairs two models are compared on, and the verdict. A model here is a function of the source."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from tfnmt.base.records import write_record
from tfnmt.config.search import SearchConfig
from tfnmt.data.demo import demo_pairs
from tfnmt.data.trained_sources import TrainedSources
from tfnmt.exporting import guard
from tfnmt.exporting.model_card import CARD, new_card, read_card
from tfnmt.metrics.bleu import Bleu
from tfnmt.runs.folder import Run

PAIRS = list(dict(demo_pairs(12_300)[12_000:]).items())  # which the `trained` run has not seen
FIRST, SECOND = PAIRS[:100], PAIRS[100:200]
ENGLISH_CHINESE = new_card(("en", "zh-CN"), SearchConfig())


def knowing(pairs):
    """A model that gets these right, and no others."""
    known = dict(pairs)
    return lambda sources: [known.get(source, "错") for source in sources]


def sources_of(pairs):
    return TrainedSources.of(source for source, _ in pairs)


@pytest.fixture
def objections(tmp_path, monkeypatch):
    def compare(live, new, pairs, *, live_trained=(), new_trained=(), card=ENGLISH_CHINESE, runs=tmp_path, **changes):
        (tmp_path / "1" / CARD).parent.mkdir(parents=True, exist_ok=True)
        write_record(tmp_path / "1" / CARD, card)
        sources_of(live_trained).save((tmp_path / "1" / CARD).parent)
        monkeypatch.setattr(guard, "translate_without_memory", lambda version, sources: live(sources))
        translations, new_card = new([source for source, _ in pairs]), replace(ENGLISH_CHINESE, **changes)
        candidate = guard.Candidate(
            SimpleNamespace(best=new), new_card, sources_of(new_trained), pairs, translations, Bleu("zh"), runs
        )
        return "; ".join(guard.objections(tmp_path / "1", candidate))

    return compare


def test_a_worse_model_is_refused_whatever_the_cards_say(objections):
    good, bad = knowing(PAIRS), knowing([])
    assert "its BLEU is 100.00 on 100 pairs, and the new model's only 0.00" in objections(good, bad, FIRST, bleu=99)
    assert not objections(bad, good, FIRST) and not objections(good, good, FIRST)


def test_a_failed_model_is_refused_even_where_the_live_one_fails_too(objections):
    live = replace(ENGLISH_CHINESE, bleu=35.9)
    assert "near 0" in objections(knowing([]), knowing([]), FIRST, card=live, bleu=0.0)


def test_pairs_that_either_trained_on_do_not_count(objections, capsys):
    assert not objections(knowing(FIRST), knowing(SECOND[:50]), FIRST + SECOND, live_trained=FIRST)
    assert "on 100 pairs that neither trained on" in capsys.readouterr().err
    assert objections(knowing(SECOND[:50]), knowing(FIRST), FIRST + SECOND, new_trained=FIRST)


def test_with_no_fair_pairs_the_live_model_has_the_benefit_of_the_doubt(objections, capsys):
    assert "its BLEU" in objections(knowing(FIRST), knowing(FIRST[:50]), FIRST, live_trained=FIRST)
    assert "of which the live version trained on 100" in capsys.readouterr().err
    assert "none is fair" in objections(knowing([]), knowing(FIRST), FIRST, new_trained=FIRST)
    assert not objections(knowing(FIRST), knowing(FIRST), FIRST, live_trained=FIRST, new_trained=FIRST)


def test_a_gain_on_new_text_does_not_hide_a_loss_in_the_live_models_domain(objections, trained, capsys):
    old = Run(trained / "runs/demo").validation
    card = replace(ENGLISH_CHINESE, runs=read_card(trained / "saved_models/demo/1").runs)
    live, new = knowing(old), knowing(old[50:] + PAIRS)
    assert not objections(live, new, PAIRS, card=card)  # its run is not at hand
    assert f"on {len(old)} pairs" in objections(live, new, PAIRS, card=card, runs=trained / "runs")


def test_terms_are_compared_by_chrf(objections):
    terms = [(source, target[:3]) for source, target in FIRST]
    assert "its chrF is 100.00" in objections(knowing(terms), knowing([]), terms)


def test_languages_a_glossary_and_a_memory_are_not_lost_unasked(objections):
    same = knowing(FIRST), knowing(FIRST), FIRST
    assert "it translates en to zh-CN, and the new model en to de" in objections(*same, target_lang="de")
    full = replace(ENGLISH_CHINESE, glossary_terms=3, memory_entries=5)
    assert "--glossary" in objections(*same, card=full, memory_entries=1)
    assert "--memory" in objections(*same, card=full, glossary_terms=1)
    assert not objections(*same, card=full, glossary_terms=1, memory_entries=1, target_lang="zh")
