"""Edits to the text of an XML file. A serialiser would change quotes, line ends and escapes everywhere."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from xml.sax.saxutils import escape

from tfnmt.formats.xml.inline import Part, Piece
from tfnmt.formats.xml.parsing import Element, wide_encoding

QUOTED = r"""(?:"[^"]*"|'[^']*')"""
MARKUP = re.compile(
    rf"<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<!(?:[^<>\"']|{QUOTED})*+|(?P<tag><(?:[^>\"']|{QUOTED})*+>)",
    re.DOTALL,
)
NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

Attributes = Mapping[str, str | None]  # by name as written, with None to remove one


@dataclass
class Span:
    """Where an element's start tag and end tag begin and finish."""

    start: int
    content_start: int
    content_end: int
    end: int


def with_attributes(start_tag: str, attributes: Attributes) -> str:
    """A start tag with these attributes replaced, added or removed."""
    remaining = dict(attributes)

    def written(name: str, space: str = " ") -> str:
        value = remaining.pop(name)
        return "" if value is None else f'{space}{name}="{escape(value, {chr(34): "&quot;"})}"'

    def replace(match: re.Match[str]) -> str:
        return written(match[2], match[1]) if match[2] in remaining else match[0]

    tag = re.sub(rf"(\s)([^\s=]+)\s*=\s*{QUOTED}", replace, start_tag).rstrip("/> \t\r\n")
    return tag + "".join(map(written, list(remaining))) + ("/>" if start_tag.endswith("/>") else ">")


def with_content(start_tag: str, content: str) -> str:
    """A whole element, from a start tag that may be self-closing."""
    name = re.split(r"[\s/>]", start_tag[1:], maxsplit=1)[0]
    return f"{start_tag.removesuffix('>').removesuffix('/')}>{content}</{name}>"


def new_element(name: str, content: str, attributes: Attributes | None = None) -> str:
    return with_content(with_attributes(f"<{name}>", attributes or {}), content)


def named_like(element: Element, name: str) -> str:
    """A name in the same namespace as `element`."""
    return f"{element.prefix}:{name}" if element.prefix else name


class XmlEditor:
    """Collects edits that do not overlap, and applies them all at once."""

    def __init__(self, data: bytes, root: Element) -> None:
        """`root` is `data` parsed, so its elements and the start tags in `data` come in the same order."""
        self.encoding = wide_encoding(data) or root.getroottree().docinfo.encoding or "utf-8"
        self.text = data.decode(self.encoding)
        self.newline = "\r\n" if "\r\n" in self.text else "\n"
        self.edits: list[tuple[int, int, str]] = []
        self.spans: dict[Element, Span] = {}
        elements = root.iter("{*}*")
        unclosed: list[Span] = []
        for match in MARKUP.finditer(self.text):
            if match[0].startswith("</"):
                span = unclosed.pop()
                span.content_end, span.end = match.span()
            elif match["tag"]:
                span = self.spans[next(elements)] = Span(match.start(), match.end(), match.end(), match.end())
                if not match[0].endswith("/>"):
                    unclosed.append(span)

    def written(self, element: Element, part: Part) -> str:
        """An element, or one of its tags, exactly as the file spells it."""
        span = self.spans[element]
        start = span.content_end if part == "end" else span.start
        return self.text[start : span.content_start if part == "start" else span.end]

    def content(self, element: Element, replacements: Mapping[Element, str]) -> str:
        """What is between an element's tags, with other markup in place of some descendants."""
        span = self.spans[element]
        edits = [(self.spans[old].start, self.spans[old].end, new) for old, new in replacements.items()]
        return self.edited(span.content_start, span.content_end, edits)

    def markup(self, pieces: Iterable[Piece]) -> str:
        return "".join(self.escape(piece) if isinstance(piece, str) else self.written(*piece) for piece in pieces)

    def escape(self, text: str) -> str:
        return escape(NOT_XML.sub("", text), {"\r": "&#13;"}).replace("\n", self.newline)

    def indentation(self, element: Element) -> str:
        start = end = self.spans[element].start
        while self.text[start - 1].isspace():
            start -= 1
        return self.text[start:end]

    def set_attributes(self, element: Element, attributes: Attributes) -> None:
        span = self.spans[element]
        self.edits.append((span.start, span.content_start, with_attributes(self.written(element, "start"), attributes)))

    def replace(self, element: Element, markup: str) -> None:
        self.edits.append((self.spans[element].start, self.spans[element].end, markup))

    def remove(self, element: Element) -> None:
        span = self.spans[element]
        self.edits.append((span.start - len(self.indentation(element)), span.end, ""))

    def insert_before(self, element: Element, markup: str) -> None:
        """Add a sibling, indented like `element`."""
        start = self.spans[element].start - len(self.indentation(element))
        self.edits.append((start, start, self.indentation(element) + markup))

    def insert_after(self, element: Element, markup: str) -> None:
        """Add a sibling, indented like `element`, after any that were added before."""
        end = self.spans[element].end
        self.edits.append((end, end, self.indentation(element) + markup))

    def edited(self, position: int, stop: int, edits: list[tuple[int, int, str]]) -> str:
        pieces = []
        for start, end, markup in sorted(edits, key=lambda edit: edit[:2]):
            pieces += [self.text[position:start], markup]
            position = end
        return "".join([*pieces, self.text[position:stop]])

    def result(self) -> bytes:
        return self.edited(0, len(self.text), self.edits).encode(self.encoding, "xmlcharrefreplace")
