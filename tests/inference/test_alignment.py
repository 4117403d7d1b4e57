import numpy as np

from tfnmt.inference.alignment import align, pharaoh, words_of
from tfnmt.inference.results import Detail, Hypothesis


def test_links_are_over_the_users_words_not_tokens():
    source_tokens = ["▁The", "▁sheep", "dog", "'", "s", "▁caf", "<0xC3>", "<0xA9>", "▁", "{x}", "</s>"]
    tokens = ["▁", "{x}", "牧羊犬", "的", "</s>"]
    attention = np.eye(len(source_tokens))[[0, 9, 2, 5, 10]]
    detail = Detail([Hypothesis("{x}牧羊犬的", 0.0, tokens)], source_tokens, attention)
    assert words_of("{x}牧羊犬的") == ["{x}", "牧", "羊", "犬", "的"]
    assert pharaoh(align("THE  SHEEPDOG’S CAFÉ {x}", detail)) == "1-1 1-2 1-3 2-4 3-0"
