import os
import subprocess
import sys
from pathlib import Path

import pytest

import tfnmt
from tfnmt.base.errors import UserError
from tfnmt.formats.pairs import PairReader, read_pairs


def test_misaligned_files_are_refused_with_both_names_and_counts(write):
    with pytest.raises(UserError, match=r"a\.en has 3 lines but .*a\.de has 2"):
        read_pairs([write("a.en", "a\nb\nc\n"), write("a.de", "A\nB\n")])


def test_blank_lines_at_the_end_of_one_file_do_not_count(write):
    assert read_pairs([write("a.en", "a\n"), write("a.de", "A\n\n \n")]) == [("a", "A")]


def test_a_blank_side_is_counted_and_later_pairs_stay_aligned(write):
    reader = PairReader([write("a.en", "a\n \nc\n"), write("a.de.gz", "A\nB\nC\n")])
    for _ in range(2):
        assert list(reader) == [("a", "A"), ("c", "C")]
        assert reader.dropped == {"blank side": 1}


@pytest.mark.parametrize("names", [("a.en", "a.de"), ("source.txt", "target.txt")])
def test_a_tab_in_a_one_language_file_is_text(write, names):
    paths = [write(names[0], "a\nb\nc\n"), write(names[1], "A\nB\tB\nC\n")]
    assert read_pairs(paths)[1] == ("b", "B\tB")


def test_special_looking_text_is_untouched(write):
    source, target = "<unk> <s> </s> a@@ ▁b", "你好，世界？！"
    assert read_pairs([write("a.en", source), write("a.zh", target)]) == [(source, target)]


@pytest.mark.parametrize(
    ("names", "languages"),
    [
        ("train.en train.de.gz", ("en", "de")),
        ("news.eng.txt news.zh_CN.txt", ("en", "zh-CN")),
        ("train.src train.tgt", (None, None)),
        ("train.sl train.tl", (None, None)),
        ("a.txt b.txt", (None, None)),
    ],
)
def test_clear_suffixes_state_the_languages(write, names, languages):
    reader = PairReader([write(name, "text") for name in names.split()])
    list(reader)
    assert (reader.source_lang, reader.target_lang) == languages


def test_aligned_files_in_the_wrong_order_are_refused(write):
    with pytest.raises(UserError, match="from de into en, not from en into de"):
        read_pairs([write("a.de", "A"), write("a.en", "a")], source_lang="en", target_lang="de")


def test_formats_mix_and_follow_the_first_direction(write):
    paths = [
        write("a.en", "a"),
        write("b.csv", "de,en\nB,b"),
        write("a.de", "A"),
        write("c.txt", "c\tC"),
        write("d.po", 'msgid "d"\nmsgstr "D"'),
    ]
    assert read_pairs(paths) == [(letter, letter.upper()) for letter in "abcd"]


def test_two_tab_separated_text_files_are_not_aligned_with_each_other(write):
    assert read_pairs([write("a.txt", "a\tA"), write("b.txt", "b\tB")]) == [("a", "A"), ("b", "B")]


@pytest.mark.parametrize("first", ["zh-CN", "zh"])
def test_two_kinds_of_chinese_never_mix_across_files(write, first):
    paths = [write("a.csv", f"en,{first}\ncar,车"), write("b.csv", "en,zh-TW\ncar,車")]
    with pytest.raises(UserError, match=rf"a\.csv has {first} where .*b\.csv has zh-TW"):
        read_pairs(paths, target_lang="zh")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "No corpus"),
        ({"a.en": "", "a.de": ""}, "empty"),
        ({"a.tsv": "a\tA", "b.csv": "en,de\n"}, r"b\.csv is empty"),
        ({"a.en": "a\n\n", "a.de": "\nB\n"}, "blank side: 2"),
        ({"a.en": "a\nb\tb\nc"}, "two at a time"),
        ({"a.en": "a", "a.de": "A", "b.en": "b"}, r"b\.en has neither"),
    ],
)
def test_unusable_files_get_one_clear_message(write, files, cause):
    with pytest.raises(UserError, match=cause):
        read_pairs([write(name, text) for name, text in files.items()])


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("a.en b.en a.de b.de", r"a\.en would be paired with .*b\.en.*: .*a\.en .*a\.de .*b\.en .*b\.de$"),
        ("a.src b.src a.tgt b.tgt", "would be paired"),
        ("a.en b.de b.en a.de", "would be paired"),
        ("a.en b.en", "both named as en"),
        ("a.en.csv a.de.csv", r"one language each.*\.txt.*--columns"),
        ("values/strings.xml values-de/strings.xml", "android2po"),
        ("a.properties a_de.properties", "prop2po"),
        ("a.mo", "msgunfmt"),
        ("a.xlsx", "CSV"),
        ("a.zip", "Unpack"),
    ],
)
def test_files_that_would_be_misread_are_refused_with_a_remedy(write, names, cause):
    with pytest.raises(UserError, match=cause):
        read_pairs([write(name, "Yes, please\n") for name in names.split()])


def test_one_language_may_be_on_both_sides_if_the_user_says_so(write):
    paths = [write("hard.en", "utilise"), write("easy.en", "use")]
    assert read_pairs(paths, source_lang="en", target_lang="en") == [("utilise", "use")]


def test_a_missing_file_is_named(write, tmp_path):
    with pytest.raises(UserError, match=r"gone\.de: No such file"):
        read_pairs([write("a.en", "a"), tmp_path / "gone.de"])


def test_a_pipe_is_read_only_once():
    reading, writing = os.pipe()
    os.write(writing, b"a\tA\nb\tB\n")
    os.close(writing)
    with os.fdopen(reading):
        assert read_pairs([Path(f"/dev/fd/{reading}")]) == [("a", "A"), ("b", "B")]


def test_formats_do_not_import_tensorflow():
    code = "import sys, tfnmt.formats.pairs, tfnmt.pretranslation.files; sys.exit('tensorflow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(tfnmt.__file__).parents[1]).returncode == 0


@pytest.mark.parametrize(
    ("names", "count", "languages"),
    [
        ("formats/focus-ios.zh-CN.xliff", 258, ("en", "zh-CN")),
        ("formats/omegat-website.utf16.tmx", 495, ("en-US", "zh-CN")),
        ("formats/python-zh_CN-appetite.po", 17, (None, "zh-CN")),
        ("formats/python-zh_CN-controlflow.po", 223, (None, "zh-CN")),
        ("formats/tatoeba-irish.tsv", 2403, (None, None)),
        ("formats/tico19-terms.en-zh_CN.csv", 306, ("en", "zh-CN")),
        ("formats/tico19.en-zh.tmx", 3071, ("en", "zh")),
        ("tatoeba-zh-en/cmn.txt.gz", 29371, (None, None)),
        ("multi30k/train.en.gz multi30k/train.de.gz", 29000, ("en", "de")),
        ("ntrex/newstest2019-src.eng.txt ntrex/newstest2019-ref.deu.txt", 1997, ("en", "de")),
    ],
)
def test_public_corpora_load(shared_data, names, count, languages):
    reader = PairReader([shared_data / name for name in names.split()])
    assert sum(1 for _ in reader) == count
    assert (reader.source_lang, reader.target_lang) == languages
