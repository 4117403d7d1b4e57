"""Translate a test set, and count what must survive: numbers, names, accelerator keys and reST markup.

python -m tools.survival saved_models/app next/
python -m tools.survival saved_models/en-de val.en val.de --forms

The patterns here are deliberately not the model's own. `--forms` also scores the sources in other letter cases and
without full stops, and tries each number from 0 to 999 in three English captions.
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import sacrebleu

import tfnmt
from tfnmt.base import runtime
from tfnmt.formats.pairs import read_pairs

NUMBER = re.compile(r"\d+")
NAME = re.compile(r"\b[A-Za-z]*[a-zA-Z][A-Z][A-Za-z]*\b|(?<=[a-z,] )[A-Z][a-z]+\b", re.ASCII)
KEY = re.compile(r"&(?![\w.-]+;)\w")
CODE = re.compile(r"``.+?``|:[\w:]+:`[^`<]+`|<[^<>`]+>`")
LABEL = re.compile(r":(?:ref|doc):`([^`<]+ [^`<]+) <")
CAPTIONS = ("A player with the number {} kicks the ball.", "{} people stand on a beach.", "A boy carries {} apples.")
FORMS: dict[str, Callable[[str], str]] = {
    "ordinary": str,
    "Title Case": lambda text: re.sub(r"(?<!\S)\w", lambda first: first[0].upper(), text),
    "capitals": str.upper,
    "no full stops": lambda text: text.removesuffix("."),
}


def survival(pairs: list[tuple[str, str]], translations: list[str]) -> dict[str, str]:
    kept, total = Counter[str](), Counter[str]()

    def count(kind: str, survived: bool) -> None:
        total[kind] += 1
        kept[kind] += survived

    for (source, reference), translation in zip(pairs, translations, strict=True):
        if numbers := Counter(NUMBER.findall(source)):
            count("strings with all their numbers", not numbers - Counter(NUMBER.findall(translation)))
        allowed = numbers | Counter(NUMBER.findall(reference))
        count("strings with no stray number", not Counter(NUMBER.findall(translation)) - allowed)
        for name in set(NAME.findall(source)):
            if re.search(rf"\b{name}\b", reference, re.ASCII):
                count("names that the reference keeps", name in translation)
        if len(KEY.findall(source)) == 1:
            count("accelerator keys", len(KEY.findall(translation)) == 1)
        for code in CODE.findall(source):
            count("reST code and anchors", code in translation)
        for label in LABEL.findall(source):
            if label not in reference:
                count("role labels translated", label not in translation)
    return {kind: f"{kept[kind]} of {total[kind]}" for kind in total}


def forms(translate: Callable[[list[str]], list[str]], pairs: list[tuple[str, str]]) -> dict[str, float | str]:
    """Case-insensitive BLEU without final full stops, by the form of the source."""
    references = [[reference.removesuffix(".").upper() for _, reference in pairs]]
    figures: dict[str, float | str] = {}
    for name, form in FORMS.items():
        translations = [text.removesuffix(".").upper() for text in translate([form(source) for source, _ in pairs])]
        figures[name] = round(sacrebleu.corpus_bleu(translations, references).score, 2)
    sources = [caption.format(number) for caption in CAPTIONS for number in range(1000)]
    same = sum(NUMBER.findall(a) == NUMBER.findall(b) for a, b in zip(sources, translate(sources), strict=True))
    return figures | {"numbers from 0 to 999": f"{same} of {len(sources)}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("test", type=Path, nargs="+", help="in any format that fit reads")
    parser.add_argument("--forms", action="store_true")
    arguments = parser.parse_args()
    runtime.start(only_translating=True)
    pairs, translate = read_pairs(arguments.test), tfnmt.load(arguments.model).translate
    figures: dict = survival(pairs, translate([source for source, _ in pairs]))
    print(json.dumps(figures | (forms(translate, pairs) if arguments.forms else {}), indent=1))


if __name__ == "__main__":
    main()
