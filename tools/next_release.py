"""Draft a finished release again from its memory, and score the drafts beside msgmerge's.

python -m tools.next_release saved_models/app --memory locale/ --release next/

The release's PO files are blanked, and then filled by one call of `tfnmt translate` and by
`msgmerge --compendium`. Each entry's first form is compared with what its translators wrote.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import polib
from sacrebleu.metrics import CHRF

from tfnmt.formats.folders import expand_folders
from tfnmt.formats.pairs import PairReader
from tfnmt.formats.po import Catalogue, sources_of

Key = tuple[Path, str | None, str]  # a file in the release, a msgctxt and a msgid


def catalogues(folder: Path) -> list[Path]:
    return [path.relative_to(folder) for path in expand_folders([folder]) if path.suffix == ".po"]


def entries(folder: Path) -> dict[Key, polib.POEntry]:
    found = ((name, entry) for name in catalogues(folder) for entry in Catalogue(folder / name).messages)
    return {(name, entry.msgctxt, entry.msgid): entry for name, entry in found}


def first_form(entry: polib.POEntry) -> str:
    return entry.msgstr_plural.get(0, entry.msgstr)


def blank(release: Path, folder: Path) -> None:
    """Copy the release's finished entries, without their translations."""
    for name in catalogues(release):
        catalogue = polib.pofile(str(release / name))
        catalogue[:] = catalogue.translated_entries()
        for entry in catalogue:
            entry.msgstr, entry.msgstr_plural = "", dict.fromkeys(entry.msgstr_plural, "")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        catalogue.save(str(folder / name))


def merge(memory: Sequence[Path], blanks: Path, folder: Path) -> None:
    """What gettext alone offers. A file's own old catalogue comes first, and then the last file named."""
    files = [path for given in reversed(memory) for path in expand_folders([given]) if path.suffix == ".po"]
    compendia = [f"--compendium={path}" for path in files]
    for name in catalogues(blanks):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        command: list[str | Path] = ["msgmerge", "--quiet", "--force-po", *compendia, "--output", folder / name]
        old = next((given / name for given in reversed(memory) if (given / name).is_file()), Path("/dev/null"))
        subprocess.run([*command, old, blanks / name], check=True)


def timed_translate(*arguments: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "tfnmt", "translate", *arguments], check=True)
    return time.perf_counter() - start


def scores(keys: Sequence[Key], drafts: dict[Key, polib.POEntry], references: dict[Key, polib.POEntry]) -> str:
    written, wanted = ([first_form(side[key]) for key in keys] for side in (drafts, references))
    exact = sum(a == b for a, b in zip(written, wanted, strict=True)) / len(keys)
    return f"{exact:.1%}, {CHRF().corpus_score(written, [wanted]).score:.1f}"


def report(memory: Sequence[Path], release: Path, drafted: Path, merged: Path) -> None:
    references, drafts, baseline = entries(release), entries(drafted), entries(merged)
    catalogue = Catalogue(release / catalogues(release)[0])
    approved = defaultdict(set)
    for source, target in PairReader(memory, target_lang=catalogue.target_lang):
        approved[source].add(target)
    sources = {key: next(iter(sources_of(references[key], catalogue.plurals).values())).strip() for key in drafts}
    known = [key for key in drafts if sources[key] in approved]
    others = [key for key in drafts if sources[key] not in approved]

    print("| Exact matches, chrF | Entries | `msgmerge --compendium` | tfnmt |\n|---|---|---|---|")
    for name, keys in (("In the memory", known), ("Not in the memory", others), ("All", list(drafts))):
        if keys:
            cells = [scores(keys, system, references) for system in (baseline, drafts)]
            print(f"| {name} | {len(keys):,} | {' | '.join(cells)} |")
    if known:
        kept = sum(first_form(drafts[key]).strip() in approved[sources[key]] for key in known)
        print(f"\nKnown strings returned as the memory has them: {kept:,} of {len(known):,}, {kept / len(known):.2%}.")
    check = ["msgfmt", "--check", "--use-fuzzy", "--output", "/dev/null"]
    valid = [
        subprocess.run([*check, drafted / name], capture_output=True).returncode == 0 for name in catalogues(drafted)
    ]
    print(f"Files that pass msgfmt: {sum(valid)} of {len(valid)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--memory", type=Path, nargs="+", required=True, help="PO files, or folders of them")
    parser.add_argument("--release", type=Path, required=True, help="a folder of finished PO files")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the blank, drafted and merged files")
    parser.add_argument("--time", action="store_true", help="also time the same strings as one plain file")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        blanks, drafted, merged = folder / "blank", folder / "drafts", folder / "merged"
        blank(arguments.release, blanks)
        translate = [arguments.model, "--memory", *arguments.memory]
        seconds = timed_translate(*translate, "--input", blanks, "--output", drafted)
        merge(arguments.memory, blanks, merged)
        report(arguments.memory, arguments.release, drafted, merged)
        if arguments.time:
            texts = [text for entry in entries(blanks).values() for text in (entry.msgid, entry.msgid_plural) if text]
            (folder / "plain.txt").write_text("".join(re.sub(r"\s", " ", text) + "\n" for text in texts), "utf-8")
            plain = timed_translate(*translate, "--input", folder / "plain.txt", "--output", folder / "plain.out")
            print(f"The folder took {seconds:.1f} s, and its strings as one plain file {plain:.1f} s.")


if __name__ == "__main__":
    main()
