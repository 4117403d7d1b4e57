"""Edits to the text of an XML file. A serialiser would change quotes, line ends and escapes everywhere."""

import codecs
import re
from dataclasses import dataclass
from xml.sax.saxutils import escape

from tfnmt.formats.xml.inline import Part
from tfnmt.formats.xml.parsing import Element

QUOTED = r"""(?:"[^"]*"|'[^']*')"""
MARKUP = re.compile(
    rf"<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<!(?:[^<>\"']|{QUOTED})*+|(?P<tag><(?:[^>\"']|{QUOTED})*+>)",
    re.DOTALL,
)
NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass
class Span:
    """Where an element's start tag and end tag begin and finish."""

    start: int
    content_start: int
    content_end: int
    end: int


def with_attributes(start_tag: str, attributes: dict[str, str]) -> str:
    """A start tag, no longer self-closing, with these attributes replaced or added."""
    remaining = dict(attributes)

    def replace(match: re.Match[str]) -> str:
        return f'{match[1]}="{remaining.pop(match[1])}"' if match[1] in remaining else match[0]

    tag = re.sub(rf"([^\s=]+)\s*=\s*{QUOTED}", replace, start_tag).rstrip("/> \t\r\n")
    return tag + "".join(f' {name}="{value}"' for name, value in remaining.items()) + ">"


class XmlEditor:
    def __init__(self, data: bytes, root: Element) -> None:
        """`root` is `data` parsed, so its elements and the start tags in `data` come in the same order."""
        marks = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
        self.encoding = marks.get(data[:2], root.getroottree().docinfo.encoding or "utf-8")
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

    def escape(self, text: str) -> str:
        return escape(NOT_XML.sub("", text), {"\r": "&#13;"}).replace("\n", self.newline)

    def set_attributes(self, element: Element, attributes: dict[str, str]) -> None:
        span = self.spans[element]
        self.edits.append((span.start, span.content_start, with_attributes(self.written(element, "start"), attributes)))

    def replace(self, element: Element, markup: str) -> None:
        self.edits.append((self.spans[element].start, self.spans[element].end, markup))

    def insert_after(self, element: Element, markup: str) -> None:
        """Add a sibling, indented like `element`."""
        span = self.spans[element]
        start = span.start
        while self.text[start - 1].isspace():
            start -= 1
        self.edits.append((span.end, span.end, self.text[start : span.start] + markup))

    def result(self) -> bytes:
        pieces, position = [], 0
        for start, end, markup in sorted(self.edits):
            pieces += [self.text[position:start], markup]
            position = end
        return "".join([*pieces, self.text[position:]]).encode(self.encoding, "xmlcharrefreplace")
