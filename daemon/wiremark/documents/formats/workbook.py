"""Excel and OpenDocument spreadsheets, as tables of text."""

import io
from collections.abc import Iterable

from wiremark.documents.base import refusals
from wiremark.documents.base.format import OLD_OFFICE, ZIP, FileInput, Format, Table
from wiremark.documents.base.omissions import printable
from wiremark.errors import InputError, require_length


def read_workbook(file: FileInput) -> list[Table]:
    """A table for each sheet, in the order of their tabs. A hidden sheet's is empty."""
    from python_calamine import CalamineError, PasswordError, SheetVisibleEnum, load_workbook

    if not file.content.startswith(FORMAT.openings):
        raise InputError(refusals.DAMAGED)
    tables: list[Table] = []
    characters = 0
    try:
        workbook = load_workbook(io.BytesIO(file.content))
        for sheet in workbook.sheets_metadata:
            tables.append(table := {})
            if sheet.visible != SheetVisibleEnum.Visible:
                name = printable(sheet.name)
                file.omissions.sentences.append(f"The hidden sheet “{name}” was not checked.")
                continue
            rows = workbook.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
            for number, row in enumerate(rows, 1):
                if filled := filled_cells(map(_cell_text, row)):
                    table[number] = filled
                    require_length(characters := characters + sum(map(len, filled.values())))
    except PasswordError:
        raise InputError(refusals.LOCKED) from None
    except CalamineError:
        raise InputError(refusals.DAMAGED) from None
    return tables


def filled_cells(row: Iterable[str]) -> dict[int, str]:
    return {column: cell for column, cell in enumerate(row) if cell.strip()}


def _cell_text(cell: object) -> str:
    """A spreadsheet stores the student number 1234 as 1234.0."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


_SUFFIXES = ("xlsx", "xlsm", "xlsb", "xls", "ods")
FORMAT = Format(read_workbook, _SUFFIXES, openings=(ZIP, OLD_OFFICE), gives_tables=True)
