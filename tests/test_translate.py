import gzip
import json
import subprocess

import polib
import pytest

import tfnmt
from tests.commands import ENVIRONMENT, call, command_line
from tests.documents import catalogue, check_with_msgfmt
from tests.documents import write as write
from tfnmt.client import loading
from tfnmt.client.translator import Translator

CAT, CAT_ZH = "Anna saw a cat.", "安娜看见了一只猫。"
PO = 'msgid ""\nmsgstr ""\n"Language: {}\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n\n'
PO += '#, c-format\nmsgid "%s saw %d cats.\\n"\nmsgstr ""\n'


@pytest.fixture
def translate(exported, tmp_path, monkeypatch, capsys):
    """The command on a file of this text, with the model already loaded."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model").mkdir()
    monkeypatch.setattr(exported.model, "close", lambda: None)
    monkeypatch.setattr(loading, "load", lambda _, beam_size=None: Translator(exported.model, None, beam_size))

    def run(text, *arguments, name="in.txt"):
        (tmp_path / name).write_bytes(text.encode())
        call("translate", "model", "--input", name, *arguments)
        return capsys.readouterr().out

    return run


def test_each_line_in_is_one_line_out(translate):
    paragraph = " ".join([CAT] * 250)
    lines = translate(f"\ufeffhi\r\n\r\n{paragraph}\r\nAnna\u2028saw a\x0ccat.\r\n1. ").split("\n")
    assert lines[0] and lines[1:] == ["", CAT_ZH * 250, CAT_ZH, "1. ", ""]


def test_capitals_and_no_break_spaces_change_nothing(translate):
    assert translate("ANNA SAW A CAT.\nAnna\xa0saw a cat.\n").split() == [CAT_ZH] * 2


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Call 823123532 or see https://example.org/a_b?x=1", ["823123532", "https://example.org/a_b?x=1"]),
        ("Hello {name}, <b>%1$s</b> has %d items", ["{name}", "<b>%1$s</b>", "%d"]),
        ("Иван saw a 😀.", ["Иван", "😀"]),
    ],
)
def test_spans_survive(translate, text, parts):
    written = translate(text)
    assert [written.count(part) for part in parts] == [1] * len(parts) and "⁇" not in written


def test_a_placeholder_takes_its_words_place(exported):
    (named,) = exported.translate(["{name} saw a cat in the park."])
    assert named.replace(" ", "") == "{name}在公园看见了一只猫。"


def test_a_line_past_the_limit_is_named_and_the_old_output_stays(translate, tmp_path):
    (tmp_path / "out.txt").write_text("old")
    with pytest.raises(tfnmt.UserError, match="Line 2 has 100,001 bytes, and the limit is 100,000"):
        translate("hi\n" + "a" * 100_001, "--output", "out.txt")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.txt", "model", "out.txt"]
    assert (tmp_path / "out.txt").read_text() == "old"


def test_a_glossary_and_gzipped_output(translate, tmp_path):
    (tmp_path / "terms.csv").write_text("en,zh\ncat,喵喵\n")
    translate(CAT, "--glossary", "terms.csv", "--output", "out.gz")
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()).decode().count("喵喵") == 1


def test_n_best_alignments_and_heat_maps(translate, tmp_path):
    text = "The doctor sold <i>nine</i> dogs yesterday."
    first, blank = map(
        json.loads, translate(f"{text}\n\n", "--n-best", "3", "--alignments", "--heat-maps", "a.html").splitlines()
    )
    scores = [hypothesis["score"] for hypothesis in first["hypotheses"]]
    assert len(scores) == 3 and scores == sorted(scores, reverse=True) and len(blank["hypotheses"]) == 1
    links = [tuple(map(int, link.split("-"))) for link in first["alignment"].split()]
    assert links and max(source for source, _ in links) < len(text.split())
    page = (tmp_path / "a.html").read_text()
    assert "&lt;i&gt;" in page and "<i>" not in page and "医生" in page


def test_a_po_file_is_filled_or_refused_by_language(translate, tmp_path):
    translate(PO.format("zh_CN"), "--output", "out.po", name="in.po")
    filled = (tmp_path / "out.po").read_text()
    assert "fuzzy" in filled and filled.count("%s") == filled.count("%d") == 2
    with pytest.raises(tfnmt.UserError, match=r"(?s)de.*zh|zh.*de"):
        translate(PO.format("de"), name="in.po")
    check_with_msgfmt(filled.encode())


def test_a_release_is_drafted_from_its_memory_in_one_call(translate, write, tmp_path, capsys):
    entry = 'msgctxt "{}"\nmsgid "Open"\nmsgstr "{}"\n\n'.format
    write("locale/app.po", catalogue(entry("door", "打开") + entry("shop", "营业中")))
    write("fixes.csv", f"en,zh\n{CAT},安娜见到了猫。\n")
    write(
        "next/a/app.po", catalogue(entry("door", "") + entry("shop", "") + 'msgid "The doctor sold dogs."\nmsgstr ""\n')
    )
    write("next/en.json", json.dumps({"cat": CAT}))
    write("next/bad.xlf", "<xliff>")
    with pytest.raises(tfnmt.UserError, match="1 of the files failed, and 2 were written"):
        call("translate", "model", "--memory", "locale", "fixes.csv", "--input", "next", "--output", "drafts")
    notes = capsys.readouterr().err
    assert "next/bad.xlf is not well-formed" in notes and "4 filled: 3 known, 0 close, 1 new." in notes
    assert [entry.msgstr for entry in polib.pofile("drafts/a/app.po")][:2] == ["打开", "营业中"]
    assert json.loads((tmp_path / "drafts/en.json").read_bytes()) == {"cat": "安娜见到了猫。"}


def test_plain_text_has_confidence_too(translate, write):
    write("fixes.csv", f"en,zh\n{CAT},安娜见到了猫。\n")
    text = f"{CAT}\nThe doctor sold dogs.\n"
    assert translate(text, "--memory", "fixes.csv", "--min-confidence", "1") == "安娜见到了猫。\n\n"
    known, new = map(json.loads, translate(text, "--memory", "fixes.csv", "--n-best", "1", "--alignments").splitlines())
    assert (known["confidence"], known["match"]) == (1, {"source": CAT, "target": "安娜见到了猫。", "similarity": 1})
    assert 0 < new["confidence"] < 1


@pytest.mark.parametrize(
    ("name", "text", "remedy"),
    [
        ("strings.xml", "", "android2po"),
        ("guide.md", "", "md2po"),
        ("page.html", "", "html2po"),
        ("app.properties", "", "prop2po"),
        ("en.yml", "", "yaml2po"),
        ("table.csv", "", "csv2po"),
        ("rows.jsonl", "", "jq"),
        ("memory.tmx", "", "--memory"),
        ("app.txt", '# A comment\n\nmsgid "cat"\nmsgstr ""\n', "looks like PO"),
        ("app.txt", '{\n"a": "cat"\n}', "looks like JSON"),
        ("app.ts", '<?xml version="1.0"?>\n<TS/>', "looks like XML"),
    ],
)
def test_other_structured_files_are_refused_with_a_remedy(translate, tmp_path, name, text, remedy):
    with pytest.raises(tfnmt.UserError, match=remedy):
        translate(text, "--output", "out.txt", name=name)
    assert not (tmp_path / "out.txt").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--input in.txt --output in.txt", "overwrite the input"),
        ("--input in.txt --heat-maps in.txt", "overwrite the input"),
        ("--input in.txt --glossary terms.csv --output terms.csv", "overwrite the input"),
        ("--input in.txt --output model/saved_model.pb", "overwrite a file of the input"),
        ("--input next --memory locale --output locale", "overwrite the input"),
        ("--input next", "--output must name one"),
        ("--input next/app.po --output app.json", "is PO"),
        ("--input next/app.po --output missing/app.po", "does not exist"),
        ("--input in.txt --memory gone.tmx", "does not exist"),
        ("--min-confidence 50", "from 0 to 1"),
    ],
)
def test_mistakes_are_refused_before_the_model_is_loaded(write, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    for name in ("in.txt", "terms.csv", "model/saved_model.pb", "next/app.po", "locale/app.po"):
        write(name, "kept")
    with pytest.raises(tfnmt.UserError, match=cause):
        call("translate", "model", *arguments.split())


def test_typed_lines_are_answered_at_once_and_a_closed_pipe_is_quiet(trained):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        command_line("translate", trained / "saved_models/demo"), env=ENVIRONMENT, bufsize=0, **pipes
    ) as process:
        for _ in range(2):
            process.stdin.write(f"{CAT}\n".encode())
            assert process.stdout.readline().decode() == f"{CAT_ZH}\n"
        process.stdout.close()
        process.stdin.write(f"{CAT}\n".encode())
        assert (process.wait(60), process.stderr.read()) == (0, b"")


def test_the_python_interface_names_mistakes(exported, trained):
    assert exported.translate([]) == []
    for texts, message in (("one string", "list of texts"), ([None], "not a string")):
        with pytest.raises(tfnmt.UserError, match=message):
            exported.translate(texts)
    with pytest.raises(tfnmt.UserError, match=r"It holds: .*demo"):
        tfnmt.load(trained / "saved_models")
    with pytest.raises(tfnmt.UserError, match="fixed in an export"):
        tfnmt.load(trained / "saved_models/demo", protect=False)
