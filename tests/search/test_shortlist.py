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
