import unicodedata

import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tfnmt.text.normalising import compatibility_forms, nfkc

ASSIGNED = st.characters(exclude_categories=("Cn", "Cs"), max_codepoint=0xFFFF)


@given(st.lists(st.text(ASSIGNED | st.sampled_from("eｶﾞ\u0301\u0323ſᄀㅏ"), max_size=12), max_size=5))
def test_equals_nfkc(texts):
    texts = [*texts, " ".join(compatibility_forms())]
    assert [x.decode() for x in nfkc(tf.constant(texts)).numpy()] == [unicodedata.normalize("NFKC", x) for x in texts]
