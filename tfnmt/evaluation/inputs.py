"""A test set, and each system's translations of it."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from tfnmt.base.errors import UserError
from tfnmt.client.loading import load
from tfnmt.client.translator import Translator
from tfnmt.config.reading import FormatConfig
from tfnmt.formats.lines import read_lines
from tfnmt.formats.pairs import read_pairs


class TestSet(NamedTuple):
    sources: list[str] | None
    references: list[list[str]]  # [reference, sentence]


class System(NamedTuple):
    name: str
    translations: list[str]
    translator: Translator | None = None


def gather(
    arguments: argparse.Namespace, reading: FormatConfig, settings: dict[str, Any]
) -> tuple[TestSet, list[System]]:
    paths = [*arguments.references, *arguments.hypotheses, *filter(None, [arguments.source])]
    lines = {path: list(read_lines(path, reading.encoding)) for path in dict.fromkeys(paths)}
    check_aligned(lines)
    translators = [load(model, **settings) for model in arguments.model]
    if arguments.test:
        known = dict(zip(("source_lang", "target_lang"), translators[0].languages, strict=True)) if translators else {}
        pairs = read_pairs(arguments.test, **known | {name: value for name, value in asdict(reading).items() if value})
        test = TestSet([source for source, _ in pairs], [[target for _, target in pairs]])
        check_aligned({arguments.test[0]: test.references[0]} | lines)
    else:
        test = TestSet(lines.get(arguments.source), [lines[path] for path in arguments.references])
    systems = [System(str(path), lines[path]) for path in arguments.hypotheses]
    for name, translator in zip(arguments.model, translators, strict=True):
        systems.append(System(name, translator.translate(test.sources or []), translator))
    return test, systems


def check_aligned(lines: dict[Path, list[str]]) -> None:
    first = next(iter(lines), None)
    for path, own in lines.items():
        if not own:
            raise UserError(f"{path} is empty.")
        if first and len(own) != len(lines[first]):
            raise UserError(
                f"{first} has {len(lines[first])} sentences but {path} has {len(own)}. They must match line for line."
            )
