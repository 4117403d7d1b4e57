"""Translate a JSON message file, rewriting only its messages."""

import json
from pathlib import Path

from tfnmt.base.errors import UserError
from tfnmt.formats.json_messages import MessageFile
from tfnmt.inference.results import Draft
from tfnmt.pretranslation.document import Document, Options, Outcome
from tfnmt.pretranslation.syntax import Message

Span = tuple[int, int]


class JsonDocument(Document[Span]):
    """JSON cannot mark a draft, so what the output already has is kept, and a message that is left is empty."""

    def __init__(self, path: Path, options: Options, output: Path | None) -> None:
        super().__init__(path, options)
        self.file = MessageFile(path, options.encoding)
        self.texts: dict[Span, str] = {}
        finished = self.translations_in(output)
        for message in self.file.messages:
            if finished.get(message.key, message.text) != message.text:
                self.texts[message.span] = finished[message.key]
                self.outcomes[Outcome.TRANSLATED] += 1
            elif message.text.strip():
                self.texts[message.span] = ""
                self.pending.append((message.span, [Message(message.text, message.key)]))
            else:
                self.outcomes[Outcome.BLANK] += 1

    def translations_in(self, output: Path | None) -> dict[str, str]:
        if not (output and output.is_file() and output.stat().st_size):
            return {}
        if output.samefile(self.path):
            raise UserError(f"{output} holds the source messages, which would be lost. Choose another --output.")
        finished = {message.key: message.text for message in MessageFile(output, "utf-8").messages if message.text}
        if lost := sorted(finished.keys() - {message.key for message in self.file.messages}):
            raise UserError(
                f"{output} has messages that {self.path} lacks, such as {lost[0]!r}, and they would be lost. "
                f"Choose another --output, with --memory {self.path} {output} to keep the rest."
            )
        return finished

    def write(self, key: Span, drafts: list[Draft]) -> bool:
        self.texts[key] = drafts[0].translation
        return True

    def result(self) -> bytes:
        pieces, position = [], 0
        for (start, end), text in self.texts.items():
            pieces += [self.file.text[position:start], json.dumps(text, ensure_ascii=False)]
            position = end
        return "".join([*pieces, self.file.text[position:]]).encode()
