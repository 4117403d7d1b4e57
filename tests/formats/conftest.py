import gzip
import os
from pathlib import Path

import pytest

from tfnmt.pretranslation.documents import translate_document


@pytest.fixture
def write(tmp_path):
    """Save text or bytes under a name, gzipped if the name says so."""

    def save(name, content):
        data = content.encode() if isinstance(content, str) else content
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return tmp_path / name

    return save


@pytest.fixture
def public_data():
    if not os.environ.get("TFNMT_DATA"):
        pytest.skip("TFNMT_DATA is not set")
    return Path(os.environ["TFNMT_DATA"])


@pytest.fixture
def fill(write, tmp_path):
    """Pre-translate a document, by default putting 译 before each text. Returns its bytes and the counts."""

    def run(name, content, change=lambda text: "译" + text, languages=("en", "zh")):
        output = tmp_path / f"out-{name}"
        counts = translate_document(
            write(name, content),
            output,
            lambda texts: [change(text) for text in texts],
            source_lang=languages[0],
            target_lang=languages[1],
        )
        return output.read_bytes(), counts

    return run
