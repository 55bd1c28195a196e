"""An office file: a zip of XML parts, which refer to each other through relationships."""

import posixpath
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from wiremark.documents.base import limits, refusals
from wiremark.documents.base.zips import open_zip, read_member
from wiremark.errors import InputError


@dataclass(frozen=True)
class Relationship:
    kind: str  # the last word of its type, such as "styles"
    part: str


class Package:
    def __init__(self, content: bytes) -> None:
        self._zip = open_zip(content)
        # The names of parts are not case-sensitive.
        self._members = {member.filename.lower(): member for member in self._zip.infolist()}
        self._expanded = 0

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._members

    def read(self, part: str) -> bytes:
        if part not in self:
            raise InputError(refusals.DAMAGED)
        member = self._members[part.lower()]
        self._expanded += member.file_size
        limits.require_size(self._expanded, limits.MARKUP_BYTES)
        return read_member(self._zip, member)

    def parse(self, part: str) -> Element:
        """The part's tree, with the prefixes taken off the names of elements and attributes."""
        builder, depth = TreeBuilder(), 0

        def start(tag: str, attributes: dict[str, str]) -> None:
            nonlocal depth
            if (depth := depth + 1) > limits.MARKUP_DEPTH:
                raise InputError(refusals.DAMAGED)
            builder.start(_local(tag), _local_attributes(*attributes.items()))

        def end(tag: str) -> None:
            nonlocal depth
            depth -= 1
            builder.end(_local(tag))

        def refuse_doctype(*_: object) -> None:
            # Office files have none, and a doctype's entities could expand without limit.
            raise InputError(refusals.DAMAGED)

        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = start
        parser.EndElementHandler = end
        parser.CharacterDataHandler = builder.data
        parser.StartDoctypeDeclHandler = refuse_doctype
        markup = self.read(part)
        try:
            parser.Parse(markup, True)
        except (expat.ExpatError, ValueError, LookupError):
            raise InputError(refusals.DAMAGED) from None
        return builder.close()

    def relationships(self, part: str = "") -> dict[str, Relationship]:
        """The parts that `part` refers to, by id. With no part, those of the package itself."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        found = {}
        for link in self.parse(listing) if listing in self else ():
            if link.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", folder, link.get("Target", "")))[1:]
                kind = link.get("Type", "").rpartition("/")[2]
                target = target if target in self else unquote(target)
                found[link.get("Id", "")] = Relationship(kind, target)
        return found

    def related(self, part: str, kind: str) -> list[str]:
        links = self.relationships(part).values()
        return [link.part for link in links if link.kind == kind and link.part in self]

    def first_related(self, part: str, kind: str) -> str:
        return next(iter(self.related(part, kind)), "")

    def parse_related(self, part: str, kind: str) -> Element:
        """The first related part of this kind, or an empty tree if there is none."""
        return next(map(self.parse, self.related(part, kind)), Element(kind))


@lru_cache(maxsize=1000)
def _local(name: str) -> str:
    return name.rpartition(":")[2]


@lru_cache(maxsize=1000)
def _local_attributes(*pairs: tuple[str, str]) -> dict[str, str]:
    """Most elements repeat another's attributes, and sharing them halves a tree's memory."""
    # Where an element has both `id` and `r:id`, the longer name comes last and wins.
    return {_local(name): value for name, value in sorted(pairs, key=lambda pair: len(pair[0]))}


def attribute(element: Element | None, path: str, name: str = "val") -> str | None:
    """An attribute of the first element at `path`, if both exist."""
    found = None if element is None else element.find(path)
    return None if found is None else found.get(name)


def number(text: str | None, default: float = 0) -> float:
    try:
        return float(text or default)
    except ValueError:
        return default


def style_chain(styles: dict[str, Element], name: str | None, *parent: str) -> list[Element]:
    """A style's ancestors and then itself. `parent` is the path and attribute of its parent."""
    chain: list[Element] = []
    while name in styles and styles[name] not in chain:
        chain.insert(0, styles[name])
        name = attribute(styles[name], *parent)
    return chain


def office_text(element: Element) -> str:
    """All the text within a Word or PowerPoint element, whatever it looks like."""
    pieces = []
    for inner in element.iter():
        if inner.tag in ("t", "delText"):
            pieces.append(inner.text or "")
        elif inner.tag in ("p", "tab", "br"):
            pieces.append(" ")
    return "".join(pieces)
