"""Small localisation files, and a model that takes no time to fill them."""

import gzip
import shutil
import subprocess

import pytest

from tfnmt.inference.results import Draft
from tfnmt.pretranslation.document import Options
from tfnmt.pretranslation.files import fill_file

TOOLS = (
    " xmlns:sdl='http://sdl.com/FileTypes/SdlXliff/1.0' xmlns:mq='MQXliff' xmlns:m='http://www.memsource.com/mxlf/2.0'"
)


@pytest.fixture
def write(tmp_path):
    """Save text or bytes under a name, gzipped if the name says so."""

    def save(name, content):
        data = content.encode() if isinstance(content, str) else content
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return tmp_path / name

    return save


class Model:
    """Drafts each text by `change`, which gives a Draft or just its text, and remembers what it was asked."""

    def __init__(self, change=lambda text: "译" + text):
        self.change, self.asked = change, []

    def __call__(self, texts, contexts, forms):
        self.asked += zip(texts, contexts, forms, strict=True)
        results = map(self.change, texts)
        return [Draft(result, 0.5, None, "new") if isinstance(result, str) else result for result in results]

    @property
    def texts(self):
        return [text for text, _, _ in self.asked]


@pytest.fixture
def fill(write, tmp_path):
    """Pre-translate a document from English into Chinese. Returns its bytes, and counts by the outcome's name."""

    def run(name, content, model=None, **options):
        model = model if isinstance(model, Model) else Model(model) if model else Model()
        output = tmp_path / f"out-{name}"
        options = Options(**{"source_lang": "en", "target_lang": "zh"} | options)
        report = fill_file(write(name, content), output, model, options)
        return output.read_bytes(), {outcome.name.lower(): count for outcome, count in report.outcomes.items()}

    return run


def catalogue(body, language="zh_CN", plurals="nplurals=1; plural=0;", charset="UTF-8"):
    return (
        f'msgid ""\nmsgstr ""\n"Language: {language}\\n"\n"Content-Type: text/plain; charset={charset}\\n"\n'
        f'"Plural-Forms: {plurals}\\n"\n\n{body}'
    )


def check_with_msgfmt(data):
    if not shutil.which("msgfmt"):
        pytest.skip("msgfmt is not installed")
    result = subprocess.run(["msgfmt", "--check", "--use-fuzzy", "-o", "-", "-"], input=data, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()


def version_1(body, languages='source-language="en" target-language="zh-CN"'):
    return (
        f"<xliff version='1.2' xmlns='urn:oasis:names:tc:xliff:document:1.2'{TOOLS}>"
        f"<file original='a' datatype='plaintext' {languages}><body>{body}</body></file></xliff>"
    )


def version_2(body, languages='srcLang="en" trgLang="zh"', attributes=""):
    return (
        f'<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" {languages}>'
        f'<file id="f"><unit id="u"{attributes}>{body}</unit></file></xliff>'
    )


def unit(source, rest="", attributes=""):
    return f"<trans-unit id='u'{attributes}><source>{source}</source>{rest}</trans-unit>"


def marks(*texts):
    return " ".join(f'<mrk mtype="seg" mid="{number}">{text}</mrk>' for number, text in enumerate(texts, 1))


def trados_unit(*segments):
    """Each segment is its source, its target and the attributes of its <sdl:seg>."""
    sources, targets, states = zip(*segments, strict=True)
    definitions = "".join(f'<sdl:seg id="{number}"{state}/>' for number, state in enumerate(states, 1))
    rest = f"<seg-source>{marks(*sources)}</seg-source><target>{marks(*targets)}</target>"
    return unit(" ".join(sources), f"{rest}<sdl:seg-defs>{definitions}</sdl:seg-defs>")
