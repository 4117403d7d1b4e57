"""JSON message files, flat or nested, as i18next and its kin use them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfnmt.base.errors import UserError
from tfnmt.formats.entries import Entry, Skipped, entry
from tfnmt.formats.lines import MAX_LINE_CHARACTERS, open_bytes, read_text

STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
TWO_OBJECTS = re.compile(rb"[^{\[]*\{[^\n]*\}[ \t\r]*\n\s*\{")
METADATA = ("@", "$")  # how keys such as @metadata and $schema begin
# Browser extensions and FormatJS keep every message in an object, beside notes for its translator.
MESSAGE_FIELDS = {"message", "defaultMessage"}
NOTE_FIELDS = {"description", "placeholders", "id", "meaning"}


class Members(list[tuple[str, Any]]):
    """An object's keys and values, in order and with any repeats."""


@dataclass(frozen=True)
class Message:
    key: str  # nested keys are joined with dots
    text: str
    span: tuple[int, int]  # of the string in the file, with its quotes


class MessageFile:
    """The messages of a JSON file, and where each is written."""

    def __init__(self, path: Path, encoding: str) -> None:
        self.text = read_text(path, encoding)
        try:
            tree = json.loads(self.text.removeprefix("\ufeff"), object_pairs_hook=Members)
            if not isinstance(tree, Members):
                raise UserError(
                    f"{path} is not a JSON object of keys and messages. Write a list of pairs as JSON Lines, "
                    "for example with `jq -c '.[]'`."
                )
            strings = list(strings_in(tree, ()))
            "".join(text for _, text in strings).encode()  # an escape can spell half a character
        except (ValueError, RecursionError) as error:
            raise UserError(f"{path} is not valid JSON: {error}.") from None
        has_notes = all(has_message_field(value) for name, value in tree if not name.startswith(METADATA))
        self.messages = [
            Message(".".join(keys), text, written.span())
            for (keys, text), written in zip(strings, STRING.finditer(self.text), strict=True)
            if keys and not any(key.startswith(METADATA) for key in keys)
            if not has_notes or keys[1] in MESSAGE_FIELDS
        ]


def strings_in(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Every string in the order of the file: each value with the keys that lead to it, and each key with none."""
    if isinstance(value, str):
        yield keys, value
    elif isinstance(value, Members):
        for name, member in value:
            yield (), name
            yield from strings_in(member, (*keys, name))
    elif isinstance(value, list):
        for index, member in enumerate(value):
            yield from strings_in(member, (*keys, str(index)))


def has_message_field(value: Any) -> bool:
    names = {name for name, _ in value} if isinstance(value, Members) else set()
    return bool(names & MESSAGE_FIELDS) and names <= MESSAGE_FIELDS | NOTE_FIELDS


def is_json_lines(path: Path) -> bool:
    """Whether a .json file has an object on each line, and is not one document."""
    with open_bytes(path) as stream:
        start = stream.read(MAX_LINE_CHARACTERS)
    return bool(TWO_OBJECTS.match(start.replace(b"\0", b"")))


def read_messages(source_path: Path, target_path: Path, encoding: str) -> Iterator[Entry]:
    """Pairs from two message files, matched by key."""
    sources, targets = (
        {message.key: message.text for message in MessageFile(path, encoding).messages}
        for path in (source_path, target_path)
    )
    for key, source in sources.items():
        if targets.get(key):
            yield entry(target_path, source, targets[key], context=key)
        else:
            yield Skipped.UNTRANSLATED
    yield from (Skipped.OBSOLETE for key in targets if key not in sources)
