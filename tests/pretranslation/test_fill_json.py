import json

import pytest

from tests.documents import Model
from tfnmt.base.errors import UserError
from tfnmt.pretranslation.document import Options
from tfnmt.pretranslation.files import fill_file


def test_only_the_messages_change(fill):
    def file(prefix):
        return (
            f'\ufeff{{\r\n\t"z": "{prefix}say \\"hi\\"\\n",  "\\u0061": {{"list": ["{prefix}{{{{n}}}}", 1.50, null]}},'
            f'\r\n\t"blank": "", "$schema": "a", "z": "{prefix}again"}}'
        )

    model = Model()
    assert fill("en.json", file(""), model) == (file("译").encode(), {"new": 3, "blank": 1})
    assert ("{{n}}", "a.list.0", None) in model.asked


def test_a_message_that_is_left_is_empty(fill):
    output, counts = fill("en.json", '{"a": "cat"}', min_confidence=0.9)
    assert (json.loads(output), counts) == ({"a": ""}, {"doubtful": 1})


def test_the_output_s_own_translations_are_kept(fill, write):
    write("out-en.json", '{"b": "狗", "a": "", "c": "owl"}')
    output, counts = fill("en.json", '{"a": "cat", "b": "dog", "c": "owl"}')
    assert (output.decode(), counts) == ('{"a": "译cat", "b": "狗", "c": "译owl"}', {"new": 2, "translated": 1})


def test_no_message_is_lost(write):
    source, output = write("en.json", '{"a": "cat"}'), write("ru.json", '{"a_few": "кошки"}')
    for target, cause in ((output, "'a_few'.*would be lost"), (source, "source messages")):
        with pytest.raises(UserError, match=cause):
            fill_file(source, target, Model(), Options())
    assert (source.read_text(), json.loads(output.read_bytes())) == ('{"a": "cat"}', {"a_few": "кошки"})
