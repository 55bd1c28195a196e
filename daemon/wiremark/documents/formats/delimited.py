"""CSV and TSV files, as one table of text."""

import csv
import io
from collections import Counter
from contextlib import suppress

from wiremark.documents.base.format import ZIP, FileInput, Format, Table
from wiremark.documents.formats.workbook import filled_cells, read_workbook
from wiremark.documents.plain import read_plain
from wiremark.errors import InputError, require_length


def read_csv(file: FileInput) -> list[Table]:
    if file.content.startswith(ZIP):  # a workbook that was only renamed
        return read_workbook(file)
    text = read_plain(file.content)
    require_length(len(text))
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
    rows = max(readings, key=_regularity)
    return [{number: filled_cells(row) for number, row in enumerate(rows, 1)}]


def _regularity(rows: list[list[str]]) -> int:
    """How many rows have the commonest width, which is highest under the right delimiter."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


# The empty opening matches any content, so a file with these suffixes is always read as a table.
FORMAT = Format(read_csv, suffixes=("csv", "tsv"), openings=(b"",), gives_tables=True)
