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
# Browser extensions and FormatJS keep a message in an object, beside notes for its translator.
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
            tree = json.loads(
                self.text.replace("\ufeff", " ", self.text.startswith("\ufeff")), object_pairs_hook=Members
            )
            if not isinstance(tree, Members):
                raise UserError(
                    f"{path} is not a JSON object of keys and messages. Write a list of pairs as JSON Lines, "
                    "for example with `jq -c '.[]'`."
                )
            # The strings of the tree and those of the text come in the same order.
            self.messages = list(messages_in(tree, "", STRING.finditer(self.text), is_note=False))
            "".join(message.text for message in self.messages).encode()  # an escape can spell half a character
        except (ValueError, RecursionError) as error:
            raise UserError(f"{path} is not valid JSON: {error}.") from None


def messages_in(value: Any, key: str, strings: Iterator[re.Match[str]], is_note: bool) -> Iterator[Message]:
    if isinstance(value, str):
        span = next(strings).span()
        if not is_note:
            yield Message(key.removeprefix("."), value, span)
    elif isinstance(value, Members):
        names = {name for name, _ in value}
        # A message called "message" beside one called "description" is common, but not at the top of a file.
        has_notes = key.count(".") == 1 and names & MESSAGE_FIELDS and names <= MESSAGE_FIELDS | NOTE_FIELDS
        for name, member in value:
            next(strings)  # the key's own
            is_metadata = name.startswith(("@", "$")) or bool(has_notes and name in NOTE_FIELDS)
            yield from messages_in(member, f"{key}.{name}", strings, is_note or is_metadata)
    elif isinstance(value, list):
        for index, member in enumerate(value):
            yield from messages_in(member, f"{key}.{index}", strings, is_note)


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
