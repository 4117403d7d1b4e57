import pytest

from tfnmt.base.errors import UserError
from tfnmt.formats.terms import read_glossary


@pytest.mark.parametrize(
    "text",
    ["hard  disk,硬盘", "Term;Translation;Note\nhard disk;硬盘;noun", "中文,英文\n硬盘,hard\u00a0disk"],
)
def test_terms_follow_the_model_s_direction(write, text):
    assert read_glossary(write("a.csv", text), source_lang="en", target_lang="zh") == {"hard disk": "硬盘"}


@pytest.mark.parametrize(
    "text",
    [
        "German,Term\nEule,owl",
        "Term,German,Comment\nowl,Eule,a bird",
        "ID,Deutsch,Translation\nk1,Eule,owl",
        "Deutsch (de-AT),English (UK)\nEule,owl",
        "德语,英语\nEule,owl",
    ],
)
def test_headings_may_name_a_language_and_a_role(write, text):
    path = write("a.csv", text)
    assert read_glossary(path, source_lang="en", target_lang="de") == {"owl": "Eule"}
    assert read_glossary(path, source_lang="de", target_lang="en") == {"Eule": "owl"}


def test_a_folder_stands_for_its_tables(write, tmp_path):
    write("terms/a.csv", "en,de\nowl,Eule")
    write("terms/b.tsv", "en\tde\nowl\tKauz\ncat\tKatze")
    write("terms/c.csv", "en,fr\ndog,chien")
    assert read_glossary(tmp_path / "terms", source_lang="en", target_lang="de") == {"owl": "Eule", "cat": "Katze"}


def test_the_first_translation_holds_and_skipped_lines_are_reported(write, caplog):
    path = write("a.tsv", "bank\tBank\nbank\tUfer\nbank\tBank\nBank\tBANK\nriver\t\n")
    assert read_glossary(path) == {"bank": "Bank", "Bank": "BANK"}
    assert "line 2 (the term already has" in caplog.text
    assert "line 5 (blank side)" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"), [("", "no terms"), ("a,A\nb,B\nc, d,C\n", "line 3"), ("en,fr\ncat,chat", "no de")]
)
def test_an_unusable_glossary_is_refused(write, text, cause):
    with pytest.raises(UserError, match=cause):
        read_glossary(write("a.csv", text), source_lang="en", target_lang="de")


def test_a_public_term_list_loads_in_both_directions(shared_data):
    path = shared_data / "formats/tico19-terms.en-zh_CN.csv"
    assert read_glossary(path, source_lang="en", target_lang="zh")["vaccine"] == "疫苗"
    assert read_glossary(path, source_lang="zh", target_lang="en")["疫苗"] == "vaccine"
