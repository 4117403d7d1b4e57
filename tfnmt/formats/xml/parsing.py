"""XML, read without entities, document type definitions or the network."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from lxml import etree

from tfnmt.base.errors import UserError
from tfnmt.formats.names import format_suffix

type Element = etree._Element

BLOCK_BYTES = 1 << 16
# XML forbids control characters, even as references, yet text from Word has them and tools export it so.
CONTROL = re.compile(r"[\x01-\x08\x0b\x0c\x1c-\x1f]|&#x0{0,4}([01]?[\da-fA-F]);|&#0{0,4}([0-3]?\d);")
WORD_HYPHENS = {0x1E: "-", 0x1F: ""}  # non-breaking, and optional


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def all_text(element: Element) -> str:
    return "".join(element.itertext())


def first_attribute(element: Element, *names: str) -> str | None:
    return next((element.get(name) for name in names if name in element.attrib), None)


def wide_encoding(start: bytes) -> str | None:
    """The kind of UTF-16 that a document's first bytes show, as the XML specification tells them apart."""
    encodings = {codecs.BOM_UTF16_LE: "utf-16-le", b"<\0": "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
    return (encodings | {b"\0<": "utf-16-be"}).get(start[:2])


def allowed(control: re.Match[str]) -> str:
    code = int(control[1], 16) if control[1] else int(control[2]) if control[2] else ord(control[0])
    return control[0] if code >= 0x20 or chr(code) in "\t\n\r" else WORD_HYPHENS.get(code, " ")


def blocks_without_controls(stream: BinaryIO) -> Iterator[bytes]:
    block = stream.read(BLOCK_BYTES)
    encoding = wide_encoding(block) or "latin-1"  # which leaves the bytes of any other encoding as they are
    decoder, held = codecs.getincrementaldecoder(encoding)("surrogatepass"), ""
    while block:
        text = held + decoder.decode(block)
        block = stream.read(BLOCK_BYTES)
        last = text.rfind("&", -10) if block else -1  # a reference may go on in the next block
        text, held = (text[:last], text[last:]) if last >= 0 else (text, "")
        yield CONTROL.sub(allowed, text).encode(encoding, "surrogatepass")


def ended_elements(stream: BinaryIO, has_long_texts: bool) -> Iterator[Element]:
    parser = etree.XMLPullParser(resolve_entities=False, load_dtd=False, no_network=True, huge_tree=has_long_texts)
    for block in blocks_without_controls(stream):
        parser.feed(block)
        yield from (element for _, element in parser.read_events())
    parser.close()
    yield from (element for _, element in parser.read_events())


def finished_elements(path: Path, stream: BinaryIO, root: str) -> Iterator[Element]:
    """Each element as its end tag is read, so the root comes last."""
    embeds_original = format_suffix(path) == ".sdlxliff"  # as one text, which may pass the parser's limit of 10 MB
    try:
        for index, element in enumerate(ended_elements(stream, embeds_original)):
            if index == 0 and (found := local_name(element.getroottree().getroot())) != root:
                raise UserError(f"{path} is not {root.upper()}: it starts with <{found}>. Check its name.")
            for entity in element.iterchildren(etree.Entity):
                raise UserError(
                    f"{path}, line {element.sourceline}, uses the entity {entity.text}, which is never "
                    "expanded. Write its text instead."
                )
            yield element
    except etree.XMLSyntaxError as error:
        is_bytes = "encoding" in error.msg.lower()
        raise UserError(
            f"{path} is not well-formed XML: {' '.join(error.msg.split())}. Mend it, or export it again."
            + (" Its first line must declare its encoding; --encoding is not for XML." if is_bytes else "")
        ) from None
