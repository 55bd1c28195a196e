"""CSV and xlsx files as tables of text."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress

from wiremark.documents import limits, refusals
from wiremark.documents.package import Listener, Package
from wiremark.documents.plain import read_plain
from wiremark.errors import InputError

# Row number (as a spreadsheet shows it) to column to text, holding only the filled cells.
Table = dict[int, dict[int, str]]


def read_csv(content: bytes) -> list[Table]:
    text = read_plain(content)
    limits.require_length(len(text))
    readings = []
    for delimiter in ",;\t|":
        with suppress(csv.Error):
            lines = io.StringIO(text, newline="")
            readings.append(list(csv.reader(lines, delimiter=delimiter, strict=True)))
    if not readings:
        raise InputError(
            "The table is cut off, or has a stray quotation mark or a cell of over "
            f"{csv.field_size_limit():,} characters. Export it again, or save it as an xlsx."
        )
    return [
        {
            number: {column: cell for column, cell in enumerate(row) if cell.strip()}
            for number, row in enumerate(max(readings, key=_regularity), 1)
        }
    ]


def _regularity(rows: list[list[str]]) -> int:
    """How many rows agree on a width. Prose is full of commas, but never evenly."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def read_xlsx(content: bytes) -> list[Table]:
    package = Package(content)
    strings = _Strings()
    if "xl/sharedStrings.xml" in package.names:
        package.parse("xl/sharedStrings.xml", strings)
    tables = []
    for name in package.names:
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            package.parse(name, sheet := _Sheet(strings.all))
            tables.append(sheet.table)
    if not tables:
        raise InputError(refusals.UNKNOWN)
    # One shared string can fill every cell.
    rows = (row for table in tables for row in table.values())
    limits.require_length(sum(len(cell) for row in rows for cell in row.values()))
    return tables


class _Cells(Listener):
    ignored = frozenset({"rPh"})  # pronunciation guides

    def __init__(self) -> None:
        self._pieces: list[str] = []

    def text(self, text: str, within: str) -> None:
        if within in ("t", "v"):
            self._pieces.append(text)

    def take(self) -> str:
        """The text since the last call, with the escapes for control characters undone."""
        text, self._pieces = "".join(self._pieces), []
        return re.sub(r"_x(00[0-9A-F]{2})_", lambda code: chr(int(code[1], 16)), text)


class _Strings(_Cells):
    def __init__(self) -> None:
        super().__init__()
        self.all: list[str] = []

    def end(self, name: str) -> None:
        if name == "si":
            self.all.append(self.take())


class _Sheet(_Cells):
    def __init__(self, strings: list[str]) -> None:
        super().__init__()
        self.table: Table = {}
        self._strings = strings
        self._row, self._column, self._is_shared = 0, 0, False

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if name == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
        elif name == "c":
            letters = attributes.get("r", "")[:3].rstrip("0123456789")
            self._column = _column_number(letters) or self._column + 1
            self._is_shared = attributes.get("t") == "s"

    def end(self, name: str) -> None:
        if name == "c" and (cell := self.take()):
            cell = self._strings[int(cell)] if self._is_shared else cell
            if cell and not cell.isspace():
                self.table.setdefault(self._row, {})[self._column] = cell


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))
