"""Which of a corpus's files are read together, and which files of a folder are left out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tfnmt.base.errors import UserError
from tfnmt.formats.direction import Direction, agree, closest_variants, conflict
from tfnmt.formats.folders import known_files
from tfnmt.formats.json_messages import is_json_lines
from tfnmt.formats.names import Format, check_supported, format_of, format_suffix, label_of, language_in_name
from tfnmt.formats.po import catalogue_language
from tfnmt.formats.tables.rows import is_tab_separated


class Part(NamedTuple):
    """A file that has both sides, or a source file and its translation."""

    path: Path
    translation: Path | None = None
    is_named: bool = True  # by the user, and not just found in a folder


def parts_of(paths: Sequence[Path], direction: Direction, encoding: str, has_columns: bool) -> Iterator[Part]:
    """The parts in the order given. A folder is looked into when its turn comes, so earlier files set its languages."""
    if not paths:
        raise UserError("No corpus files were given.")
    files = [path for path in paths if not path.is_dir()]
    for path in files:
        check_supported(path)
    if not has_columns:
        check_tables_have_both_sides(files, direction)
    texts = [path for path in files if format_of(path) is Format.TEXT]
    messages = [path for path in files if is_message_file(path)]
    couples = two_by_two(one_sided(texts, encoding, has_columns), direction) + two_by_two(messages, direction)
    translations = [translation for _, translation in couples]
    for path in paths:
        if path.is_dir():
            yield from parts_in_folder(path, direction, has_columns)
        elif couple := next((couple for couple in couples if couple[0] == path), None):
            couples.remove(couple)
            yield Part(*couple)
        elif path in translations:
            translations.remove(path)
        else:
            yield Part(path)


def is_message_file(path: Path) -> bool:
    return format_of(path) is Format.JSON and not is_json_lines(path)


def one_sided(texts: list[Path], encoding: str, has_columns: bool) -> list[Path]:
    """Those of the text files that are not tables. A pipe cannot be read twice, so it is not examined."""
    unlabelled = [path for path in texts if path.is_file() and not language_in_name(path)]
    tables = [path for path in unlabelled if is_tab_separated(path, encoding)]
    if has_columns or tables == unlabelled:
        texts = [path for path in texts if path not in tables]
    if len(texts) % 2 and (not texts[-1].is_file() or is_tab_separated(texts[-1], encoding)):
        return texts[:-1]
    return texts


def two_by_two(files: list[Path], direction: Direction) -> list[tuple[Path, Path]]:
    """Sources and their translations, which must alternate."""
    if len(files) % 2 and format_of(files[-1]) is Format.JSON:
        raise UserError(
            f"{files[-1]} has one language's messages, and no partner. Give two such files, source then "
            "target, as in en.json de.json. JSON Lines belongs in a .jsonl file."
        )
    if len(files) % 2:
        raise UserError(
            f"{files[-1]} has neither tab-separated columns nor a partner. Give aligned text files two "
            "at a time, source then target; the name of a comma-separated file must end in .csv."
        )
    families = by_family(files)
    couples = list(zip(files[::2], files[1::2], strict=True))
    is_monolingual = agree(direction.source.code, direction.target.code)
    for source, target in couples:
        if source.resolve() == target.resolve():
            raise UserError(f"{source} is given as both source and target. Give its translation second.")
        if len(twins := families[family_of(source)]) == 2 and target not in twins:
            order = " ".join(str(path) for twins in list(families.values())[:2] for path in twins)
            raise UserError(
                f"{source} would be paired with {target}. Files go two at a time, each source and then its "
                f"translation: {order}{' ...' * (len(families) > 2)}"
            )
        language = language_in_name(source)
        if language and language == language_in_name(target) and not is_monolingual:
            raise UserError(
                f"{source} and {target} are both named as {language}. Give each source and then its translation, "
                f"or say --source-lang {language} --target-lang {language} if both sides are in one language."
            )
    return couples


def family_of(path: Path) -> str:
    """What the names of a file and of its translation share: part1.* for part1.en, and for part1.src."""
    label = label_of(path)
    return label.family if label else str(path.parent / f"{path.name.removesuffix('.gz').rpartition('.')[0]}.*")


def by_family(files: Sequence[Path]) -> dict[str, list[Path]]:
    families = defaultdict(list)
    for path in dict.fromkeys(files):
        families[family_of(path)].append(path)
    return families


def check_tables_have_both_sides(files: Sequence[Path], direction: Direction) -> None:
    """one.en.csv and one.de.csv are a text and its translation, whatever commas they hold."""
    tables = [path for path in files if format_of(path) is Format.TABLE and label_of(path)]
    for twins in by_family(tables).values():
        sources = [path for path in twins if agree(language_in_name(path), direction.source.code or "en")]
        if sources and len(twins) > 1:
            other = next(path for path in twins if path != sources[0])
            raise UserError(
                f"{sources[0]} and {other} are named as one language each, but a table has both. If their lines "
                "correspond, end their names in .txt. If each has both sides, name those with --columns."
            )


def parts_in_folder(folder: Path, direction: Direction, has_columns: bool) -> list[Part]:
    """Templates, and JSON that has no twin in the other language, are left out."""
    files = [path for path in known_files(folder) if format_suffix(path) != ".pot"]
    if not has_columns:
        check_tables_have_both_sides(files, direction)
    halves = {path for path in files if format_of(path) is Format.TEXT or is_message_file(path)}
    whole = without_other_variants([path for path in files if path not in halves], direction)
    parts = [Part(path, is_named=False) for path in whole]
    for twins in by_family(sorted(filter(label_of, halves))).values():
        if couple := source_and_target(twins, direction):
            parts.append(Part(*couple, is_named=False))
    return sorted(parts, key=lambda part: part.path)


def without_other_variants(files: list[Path], direction: Direction) -> list[Path]:
    """A tree that has catalogues for just the language asked for, say es, does not lend it those for es-MX."""
    languages = {path: catalogue_language(path) for path in files if format_of(path) is Format.PO}
    codes, others = set(filter(None, languages.values())), set[str]()
    for wanted in filter(None, (direction.source.code, direction.target.code)):
        others |= {code for code in codes if not conflict(code, wanted)} - closest_variants(codes, wanted)
    return [
        path for path in files if languages.get(path) not in others - {direction.source.code, direction.target.code}
    ]


def source_and_target(twins: list[Path], direction: Direction) -> tuple[Path, Path] | None:
    """Of one file in several languages, the two that are wanted."""
    by_language = {language_in_name(path) or "": path for path in twins}
    if len(by_language) < 2:
        return None
    if not direction.source.code:
        raise UserError(f"Nothing says which of {', '.join(map(str, twins[:4]))} is the source. Give --source-lang.")
    sources = direction.source.matches(list(by_language))
    targets = direction.target.matches([code for code in by_language if code not in sources])
    if not (sources and targets):
        return None
    return by_language[direction.source.only(twins[0], sources)], by_language[direction.target.only(twins[0], targets)]
