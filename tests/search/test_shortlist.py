import numpy as np

from tfnmt.text import shortlist
from tfnmt.text.shortlist import Shortlist


def learned(offset):
    """Source token n is translated as n + offset, among random others, and 1 ends every target."""
    sources = list(np.random.default_rng(0).integers(2, 50, (400, 4)))
    return Shortlist.learn(sources, [np.append(source + offset, 1) for source in sources], 200)


def test_each_token_keeps_its_translations_through_joining_and_saving(monkeypatch, tmp_path):
    monkeypatch.setattr(shortlist, "COMMON", 1)
    monkeypatch.setattr(shortlist, "TRANSLATIONS", 2)
    first, second = learned(50), learned(100)
    assert first.common.tolist() == [1]
    assert first.translations[2:50, 0].tolist() == list(range(52, 100))

    first.joined(second).save(tmp_path / "both.npz")
    both = Shortlist.load(tmp_path / "both.npz")
    for token, translations in enumerate(both.translations):
        assert {0, *translations} == {0, *first.translations[token], *second.translations[token]}
    assert repr(first) == repr(learned(50)) != repr(second)


def test_a_format_1_shortlist_is_trimmed_unless_joining_lost_its_order(tmp_path):
    ranked = np.random.default_rng(0).integers(1, 500, (500, 32))
    by_id = -np.sort(-ranked, axis=1)
    for name, companions in (("ranked", ranked), ("by_id", by_id)):
        np.savez(tmp_path / name, common=[1], companions=companions)
    trimmed = Shortlist.load(tmp_path / "ranked.npz").translations
    assert trimmed[-1].tolist() == ranked[-1, :20].tolist()
    assert trimmed[0].tolist() == [*ranked[0, :6], *[0] * 14]
    np.testing.assert_array_equal(Shortlist.load(tmp_path / "by_id.npz").translations, by_id)
