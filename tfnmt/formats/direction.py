"""The two languages of a corpus, held steady across all its files."""

from collections.abc import Iterable
from pathlib import Path

from tfnmt.base.errors import UserError
from tfnmt.base.languages import can_mix, normalise, same_language


class OtherLanguages(UserError):
    """A file's languages are not the corpus's. It `is_unwanted` if the user's own choice rules it out."""

    def __init__(self, message: str, is_unwanted: bool) -> None:
        super().__init__(message)
        self.is_unwanted = is_unwanted


def agree(a: str | None, b: str | None) -> bool:
    return bool(a and b and same_language(a, b))


def conflict(a: str | None, b: str | None) -> bool:
    """Whether text in one cannot pass for the other. Regions may differ; languages and scripts may not."""
    return bool(a and b and not same_language(a, b) and not can_mix([a, b]))


def closest_variants(codes: set[str], wanted: str | None) -> set[str]:
    """Those of a tree's languages that serve for `wanted`: itself, or else the variants that are most like it."""
    if wanted is None:
        return codes
    same_script = {code for code in codes if can_mix([code, wanted])}
    agreeing = {code for code in codes if agree(code, wanted)}
    return (codes & {wanted}) or (same_script & agreeing) or same_script or agreeing


def describe(source: str | None, target: str | None) -> str:
    return " ".join(f"{word} {code}" for word, code in (("from", source), ("into", target)) if code)


class Side:
    """One side's language: the one given, or else the first that a file states."""

    def __init__(self, flag: str, code: str | None) -> None:
        self.flag = flag
        self.given = self.code = normalise(code) if code else None
        self.files_by_code: dict[str, Path] = {}

    def record(self, path: Path, code: str | None) -> None:
        if code is None or code in self.files_by_code:
            return
        for other, other_path in self.files_by_code.items():
            if not can_mix([code, other]):
                raise UserError(
                    f"{other_path} has {other} where {path} has {code}, and they must not be mixed. "
                    f"Keep to one of them, and name it with {self.flag}."
                )
        self.files_by_code[code] = path
        self.code = self.code or code

    def fits(self, code: str | None) -> bool:
        return bool(code and self.code) and not conflict(code, self.code)

    def matches(self, codes: list[str]) -> list[str]:
        """Those of the codes that spell this side's language. A region that the user gave rules out the others."""
        found = [code for code in codes if not conflict(code, self.code)]
        return [code for code in found if agree(code, self.given)] or found

    def only(self, path: Path, codes: list[str]) -> str:
        if self.code in codes or len(codes) == 1:
            return self.code if self.code in codes else codes[0]
        raise UserError(f"{path} comes in {', '.join(codes)}. Name exactly one with {self.flag}.")

    def pick(self, path: Path, codes: list[str]) -> list[str]:
        """The codes of a file that this side reads."""
        matches = self.matches(codes)
        if not matches:
            raise OtherLanguages(
                f"{path} has no {self.code or 'second language'}, only {', '.join(codes) or 'one'}. Check {self.flag}.",
                is_unwanted=bool(self.given),
            )
        return matches if can_mix(matches) else [self.only(path, matches)]


class Direction:
    """The source's language and the target's."""

    def __init__(self, source_lang: str | None, target_lang: str | None) -> None:
        self.source = Side("--source-lang", source_lang)
        self.target = Side("--target-lang", target_lang)

    def check(self, path: Path, source: str | None, target: str | None) -> None:
        """Refuse a file whose languages differ from the corpus's."""
        if conflict(source, self.source.code) or conflict(target, self.target.code):
            raise OtherLanguages(
                f"{path} translates {describe(source, target)}, not "
                f"{describe(self.source.code, self.target.code)}. "
                "Choose the languages with --source-lang and --target-lang, and check the order of files and columns.",
                is_unwanted=conflict(source, self.source.given) or conflict(target, self.target.given),
            )

    def record(self, path: Path, source: str | None, target: str | None) -> None:
        """Check and note the languages that a file states."""
        self.check(path, source, target)
        self.source.record(path, source)
        self.target.record(path, target)

    def is_backward(self, source: str | None, target: str | None) -> bool:
        forward = self.source.fits(source) + self.target.fits(target)
        backward = self.source.fits(target) + self.target.fits(source)
        if forward == backward:  # two variants of one language
            forward = agree(source, self.source.code) + agree(target, self.target.code)
            backward = agree(target, self.source.code) + agree(source, self.target.code)
        return backward > forward

    def orient(self, path: Path, source: str | None, target: str | None) -> bool:
        """Record a two-language file, and say whether its sides must be swapped."""
        swapped = self.is_backward(source, target)
        self.record(path, *((target, source) if swapped else (source, target)))
        return swapped

    def choose(self, path: Path, offered: Iterable[str], original: str | None) -> tuple[list[str], list[str]]:
        """Pick source and target codes from a file of several languages, translated from `original`."""
        codes = list(dict.fromkeys(offered))
        if self.source.code is None and not agree(original, self.target.code):
            self.source.code = original
        if self.source.code is None and self.target.code:
            targets = self.target.pick(path, codes)
            sources = self.source.pick(path, [code for code in codes if code not in targets])
        elif len(codes) == 2 and can_mix(codes) and self.source.code in codes:  # as from en-US into en-GB
            sources = [self.source.code]
            targets = self.target.pick(path, [code for code in codes if code not in sources])
        else:
            sources = self.source.pick(path, codes)
            others = [code for code in codes if code not in sources]
            targets = self.target.pick(path, codes if self.target.code else others)
        if set(sources) & set(targets):
            raise UserError(f"--source-lang and --target-lang both name {sources[0]} in {path}. Change one.")
        for side, picked in ((self.source, sources), (self.target, targets)):
            for code in picked:
                side.record(path, code)
        return sources, targets
