"""An office file: a zip of XML parts, each read as a stream of events with no tree built."""

from collections.abc import Container
from xml.parsers import expat

from wiremark.documents import limits, refusals
from wiremark.documents.zips import open_zip, read_member
from wiremark.errors import InputError


class Listener:
    """Hears a part's elements by their local names, except those within the `ignored` ones."""

    ignored: Container[str] = ()

    def start(self, name: str, attributes: dict[str, str]) -> None: ...

    def end(self, name: str) -> None: ...

    def text(self, text: str, within: str) -> None: ...


class Package:
    def __init__(self, content: bytes) -> None:
        self._zip = open_zip(content)
        self._expanded = 0
        self.names = self._zip.namelist()

    def read(self, name: str) -> bytes:
        try:
            member = self._zip.getinfo(name)
        except KeyError:
            raise InputError(refusals.DAMAGED) from None
        self._expanded += member.file_size
        limits.require_size(self._expanded, limits.MARKUP_BYTES)
        return read_member(self._zip, member)

    def parse(self, name: str, listener: Listener) -> None:
        open_elements: list[str] = []
        ignoring = 0

        def start(tag: str, attributes: dict[str, str]) -> None:
            nonlocal ignoring
            open_elements.append(local := tag.rpartition(":")[2])
            if len(open_elements) > limits.MARKUP_DEPTH:
                raise InputError(refusals.DAMAGED)
            if ignoring or local in listener.ignored:
                ignoring += 1
            else:
                listener.start(local, attributes)

        def end(_tag: str) -> None:
            nonlocal ignoring
            local = open_elements.pop()
            if ignoring:
                ignoring -= 1
            else:
                listener.end(local)

        def text(text: str) -> None:
            if not ignoring:
                listener.text(text, open_elements[-1])

        def refuse_doctype(*_: object) -> None:
            # Office files have none, and its entities could expand without end.
            raise InputError(refusals.DAMAGED)

        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = start
        parser.EndElementHandler = end
        parser.CharacterDataHandler = text
        parser.StartDoctypeDeclHandler = refuse_doctype
        try:
            parser.Parse(self.read(name), True)
        except InputError:
            raise
        except (expat.ExpatError, ValueError, LookupError):
            raise InputError(refusals.DAMAGED) from None
