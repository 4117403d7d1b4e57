import pytest

from tfnmt.base.errors import UserError
from tfnmt.formats.pairs import PairReader, read_pairs

PAIRS = [("Yes, please", "好的"), ("Bye", "再见")]
SAVED_FORMS = [
    ("a.tsv", "Yes, please\t好的\nBye\t再见\n"),
    ("A.TSV.gz", "\ufeffYes, please\t好的\r\n\t\r\n\r\nBye \t 再见\t"),
    ("a.txt", "Yes, please\t好的\tCC-BY 2.0 #1\nBye\t再见\tCC-BY 2.0 #2\n"),
    ("a.tsv", "1\tYes, please\t1 200\t好的\n2\tBye\t1.3E+05\t再见\n"),
    ("a.tsv", "eng\tYes, please\tcmn\t好的\neng\tBye\tcmn\t再见\n"),
    ("a.tsv", '"en"\t"zh"\n"Yes, please"\t"好的"\n"Bye"\t"再见"\n'),
    ("a.csv", '"Yes, please",好的\nBye,再见\n'),
    ("a.csv", "Yes, please;好的\nBye;再见\n"),
    ("a.csv", "sep=;\nSource;Target\nYes, please;好的\nBye;再见\n"),
    (
        "a.csv",
        'Our memory,,\nExported,2024-01-01,\n,,\nID,English,Chinese\nk1,"Yes, please",好的\nk2,Bye,再见',
    ),
    ("a.csv", '译文,备注,原文\n好的,polite,"Yes, please"\n再见,,Bye\n'),
    ("a.csv", 'text_en, text_zh\n"Yes, please", "好的"\ntext_en, text_zh\nBye, 再见\n'),
    ("a.csv", 'no.,question,answer\n1,"Yes, please",好的\n2,Bye,再见\n'),
    ("a.csv", 'sourceLang,targetLang,sourceString,targetString\nen,zh,"Yes, please",好的\nzh,en,再见,Bye'),
    ("a.csv", 'Target: 中文,Source\n好的,"Yes, please"\n再见,Bye\n'),
    ("a.jsonl", '{"id": 1, "src": "Yes, please", "tgt": "好的"}\n\n{"tgt": "再见", "src": "Bye"}\n'),
    ("a.jsonl.gz", '{"translation": {"en": "Yes, please", "zh": "好的"}}\n{"zh": "再见", "en": "Bye"}'),
]


@pytest.mark.parametrize(("name", "text"), SAVED_FORMS)
@pytest.mark.parametrize("languages", [{}, {"source_lang": "en", "target_lang": "zh"}])
def test_ways_of_saving_give_the_same_pairs(write, name, text, languages):
    assert read_pairs([write(name, text)], **languages) == PAIRS


@pytest.mark.parametrize(
    "rows",
    [
        [('"Hi," he said.', "A"), ('"Open', "B"), ("closed", '"C"')],
        [('"Open', "A"), ('closed"', "B")],
        [('"Hi."', '"Hallo."'), ('a 5" disk', "B")],
    ],
)
def test_quotes_in_a_tsv_are_text(write, rows):
    assert read_pairs([write("a.tsv", "\n".join(map("\t".join, rows)))]) == rows


@pytest.mark.parametrize("rows_before", [0, 500])
@pytest.mark.parametrize("pair", [('Say "hi"', "A"), ("a\nb", "A"), ("a\nb", "A\nB"), ("a\tb", "A"), ("a", "A, B")])
def test_a_spreadsheet_s_quoting_in_a_tsv_is_undone_wherever_it_begins(write, pair, rows_before):
    row = "\t".join(cell if cell.isalpha() else '"' + cell.replace('"', '""') + '"' for cell in pair)
    assert read_pairs([write("a.tsv", "b\tB\n" * rows_before + f"{row}\nb\tB\n")])[-2:] == [pair, ("b", "B")]


@pytest.mark.parametrize(
    ("name", "text", "pair"),
    [
        ("a.tsv", '"Good night."\t"Gute Nacht."', ("Good night.", "Gute Nacht.")),
        ("a.csv", '"Sit; stay","Sitz; bleib"', ("Sit; stay", "Sitz; bleib")),
        ("a.csv", "Sit; stay,Sitz; bleib", ("Sit; stay", "Sitz; bleib")),
        ("a.csv", "Sit, stay;Sitz, bleib", ("Sit, stay", "Sitz, bleib")),
        ("a.csv", "Q&amp;A,F&#38;A", ("Q&amp;A", "F&#38;A")),
    ],
)
def test_punctuation_is_not_taken_for_a_separator(write, name, text, pair):
    assert read_pairs([write(name, text)]) == [pair]


def test_a_first_row_of_short_words_is_settled_by_the_languages(write):
    path = write("a.tsv", "it\tes\nowl\tEule\n")
    with pytest.raises(UserError, match=r"line 1, could be a pair or the codes.*--columns 1 2.*--source-lang"):
        read_pairs([path])
    assert len(read_pairs([path], source_lang="en", target_lang="de")) == len(read_pairs([path], columns="12")) == 2
    assert len(read_pairs([path], source_lang="it", target_lang="es")) == 1


def test_names_of_languages_below_other_pairs_are_asked_about(write):
    path = write("a.tsv", "Menu\tMenü\nEnglish\tDeutsch\nQuit\tBeenden\n")
    with pytest.raises(UserError, match="line 2, could be a pair or headings"):
        read_pairs([path])
    assert len(read_pairs([path], columns=["1", "2"])) == 3
    assert read_pairs([path], columns=["English", "Deutsch"]) == [("Quit", "Beenden")]


def test_a_csv_cell_holds_line_breaks_and_control_characters(write):
    assert read_pairs([write("a.csv", '"a\r\nb",c\rd\ne\0f,g\u2028h\n')]) == [
        ("a\nb", "c\rd"),
        ("e\0f", "g\u2028h"),
    ]


def test_dropped_rows_are_counted_by_reason(write):
    reader = PairReader([write("a.csv", "Title\nen,de\na,A\nb,\nWell, yes,Nun ja\nc,C\n")])
    assert list(reader) == [("a", "A"), ("c", "C")]
    assert reader.dropped == {"title above the header": 1, "blank side": 1, "too many columns": 1}


@pytest.mark.parametrize("columns", [["3", "2"], ["DE", "en"]])
def test_columns_are_chosen_by_number_or_heading(write, columns):
    reader = PairReader([write("a.txt.gz", "fr\ten\tde\nchat\tcat\tKatze\n")], columns=columns)
    assert list(reader) == [("Katze", "cat")]
    assert (reader.source_lang, reader.target_lang) == ("de", "en")


def test_languages_choose_among_columns(write):
    path = write("a.csv", "en,zh-CN,zh-TW\ncar,车,車\n")
    assert read_pairs([path], source_lang="zh_tw", target_lang="en") == [("車", "car")]
    with pytest.raises(UserError, match=r"zh-CN, zh-TW.*--target-lang"):
        read_pairs([path], target_lang="zh")


def test_short_words_below_the_first_row_are_not_a_header(write):
    assert len(read_pairs([write("a.csv", "dog,Hund\nto,zu\ncat,Katze\n")])) == 3


@pytest.mark.parametrize(
    ("name", "text", "options", "cause"),
    [
        ("a.tsv", "cat\tKatze\tby Anna\n", {}, r"(?s)--columns.*1: 'cat'.*3: 'by Anna'"),
        ("a.tsv", "cat\tKatze\n", {"columns": ["0", "1"]}, "no single column '0'"),
        ("a.tsv", "cat\tKatze\n", {"columns": ["1", "3"]}, "no single column '3'"),
        ("a.tsv", "cat\tKatze\n", {"columns": ["1", "1"]}, "two different"),
        ("a.tsv", "en\tde\ncat\tKatze\n", {"columns": ["en", "fr"]}, "no single column 'fr'"),
        ("a.tsv", "cat\t猫\n", {"source_lang": "zh", "target_lang": "en"}, "other side.*--columns"),
        ("a.tsv", "cat,Katze\n", {}, "tab"),
        ("a.csv", "red,green;rot,grün\n", {}, "sep=, or sep=;"),
        ("a.csv", "Deutsch,Begriff\nEule,owl\n", {"source_lang": "en", "target_lang": "de"}, "other way round"),
        ("a.csv", "en-GB,en-US,de\ncolour,color,Farbe\n", {"source_lang": "en"}, "en-GB, en-US.*--source-lang"),
        ("a.csv", 'a,A\n"open,B\nc,C\n', {}, "line 2.*quotation mark"),
        ("a.csv", "a,A\rb,B\r", {}, "lone CR"),
        ("a.csv", "en,fr\ncat,chat\n", {"target_lang": "de"}, "no de, only .*fr"),
        ("a.csv", "a,A\n你好,hi\n".encode("gbk"), {}, "line 2.*--encoding"),
        ("a.jsonl", '{"en": "a", "de": "A"}\n[1]\n', {}, "line 2.*JSON"),
        ("a.jsonl", '{"en": "\\ud83d", "de": "A"}\n', {}, "line 1.*JSON"),
    ],
)
def test_an_unclear_table_is_refused_with_the_cause(write, name, text, options, cause):
    with pytest.raises(UserError, match=cause):
        read_pairs([write(name, text)], **options)
