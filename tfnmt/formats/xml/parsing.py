"""XML, read without entities, document type definitions or the network."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TypeAlias

from lxml import etree

from tfnmt.base.errors import UserError

Element: TypeAlias = etree._Element


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def finished_elements(path: Path, stream: BinaryIO, root: str) -> Iterator[Element]:
    """Each element as its end tag is read, so the root comes last."""
    events = etree.iterparse(stream, resolve_entities=False, load_dtd=False, no_network=True)
    try:
        for index, (_, element) in enumerate(events):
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
