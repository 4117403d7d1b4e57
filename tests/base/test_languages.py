import pytest

from tfnmt.base.errors import UserError
from tfnmt.base.languages import can_mix, likely_code, normalise, same_language


@pytest.mark.parametrize(
    ("written", "standard"),
    [
        ("zh_cn", "zh-CN"),
        (" EN ", "en"),
        ("deu", "de"),
        ("cmn", "zh"),
        ("en_US.UTF-8", "en-US"),
        ("sr_RS@latin", "sr-Latn-RS"),
        ("zh-CHT", "zh-Hant"),
    ],
)
def test_codes_are_normalised(written, standard):
    assert normalise(written) == standard


@pytest.mark.parametrize("code", ["", "english", "cn", "12", "中文", "und", "en--US"])
def test_nonsense_is_refused(code):
    with pytest.raises(UserError, match="not a language code"):
        normalise(code)


@pytest.mark.parametrize("codes", ["zh zh-CN", "zh zh-TW", "zh_CN zh-Hans", "zh-Hant zh-TW", "eng en-GB"])
def test_matching_codes(codes):
    a, b = codes.split()
    assert same_language(a, b) and same_language(b, a)


@pytest.mark.parametrize("codes", ["zh-CN zh-TW", "zh-Hans zh-TW", "zh-Hans zh-Hant", "pt-BR pt-PT", "en de"])
def test_differing_codes(codes):
    a, b = codes.split()
    assert not same_language(a, b) and not same_language(b, a)


def test_bare_chinese_mixes_only_with_simplified():
    assert can_mix(["zh", "zh-CN", "zh-Hans"])
    assert not can_mix(["zh", "zh-TW"])


@pytest.mark.parametrize("word", ["txt", "src", "tgt", "key", "in", "val", "my-data"])
def test_everyday_words_are_not_taken_for_languages(word):
    assert likely_code(word) is None
