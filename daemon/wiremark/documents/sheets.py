"""CSV files and spreadsheets as tables of text."""

import csv
import io
from collections import Counter
from contextlib import suppress

from python_calamine import CalamineError, PasswordError, SheetVisibleEnum, load_workbook

from wiremark.documents.base import limits, refusals
from wiremark.documents.base.omissions import Omissions, printable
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


def read_workbook(content: bytes, omissions: Omissions) -> list[Table]:
    """A table for each sheet, in the order of their tabs. A hidden sheet's is empty."""
    tables: list[Table] = []
    characters = 0
    try:
        workbook = load_workbook(io.BytesIO(content))
        for sheet in workbook.sheets_metadata:
            tables.append(table := {})
            if sheet.visible != SheetVisibleEnum.Visible:
                name = printable(sheet.name)
                omissions.sentences.append(f"The hidden sheet “{name}” was not checked.")
                continue
            rows = workbook.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
            for number, row in enumerate(rows, 1):
                cells = enumerate(map(_spell, row))
                if filled := {column: cell for column, cell in cells if cell.strip()}:
                    table[number] = filled
                    limits.require_length(characters := characters + sum(map(len, filled.values())))
    except PasswordError:
        raise InputError(refusals.LOCKED) from None
    except CalamineError:
        raise InputError(refusals.DAMAGED) from None
    return tables


def _spell(cell: object) -> str:
    """A spreadsheet stores the student number 1234 as 1234.0."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
