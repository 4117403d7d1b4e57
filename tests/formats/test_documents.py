import gzip
from pathlib import Path

import pytest

from tfnmt.base.errors import UserError
from tfnmt.pretranslation.documents import is_document, translate_document

ENTRY = 'msgid "cat"\nmsgstr ""\n'
UNKNOWN = {"source_lang": None, "target_lang": None}


def shout(texts):
    return [text.upper() for text in texts]


def fail(texts):
    raise RuntimeError("the model stopped")


def test_documents_are_known_by_name():
    assert all(is_document(Path(name)) for name in ("a.po", "a.POT", "a.xlf", "a.xliff.gz"))
    assert not any(is_document(Path(name)) for name in ("a.txt", "a.tmx", "po"))


def test_no_output_path_means_standard_output(write, capsysbinary):
    translate_document(write("a.po", ENTRY), None, shout, **UNKNOWN)
    assert capsysbinary.readouterr().out.endswith(b'#, fuzzy\nmsgid "cat"\nmsgstr "CAT"\n')


def test_a_gzipped_file_is_translated_in_place(write):
    path = write("a.po.gz", ENTRY)
    translate_document(path, path, shout, **UNKNOWN)
    assert b'"CAT"' in gzip.decompress(path.read_bytes())


def test_a_failure_leaves_the_previous_output_whole(write, tmp_path):
    output = write("out.po", "previous")
    with pytest.raises(RuntimeError):
        translate_document(write("a.po", ENTRY), output, fail, **UNKNOWN)
    assert output.read_text() == "previous"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.po", "out.po"]


def test_a_bad_output_path_is_refused_before_translating(write, tmp_path):
    with pytest.raises(UserError, match="Cannot write"):
        translate_document(write("a.po", ENTRY), tmp_path / "missing/out.po", fail, **UNKNOWN)
