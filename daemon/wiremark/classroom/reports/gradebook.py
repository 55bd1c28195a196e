"""The class's results as a CSV file."""

import csv
import io
from collections.abc import Iterable

from wiremark.classroom.results import Row

COLUMNS = [
    "student",
    "file",
    "verdict",
    "result",
    "p_value",
    "key",
    "words",
    "marked_words",
    "notes",
]


def gradebook(rows: Iterable[Row]) -> bytes:
    table = io.StringIO()
    writer = csv.writer(table, quoting=csv.QUOTE_ALL)
    writer.writerow(COLUMNS)
    writer.writerows(map(_as_text, _cells(row)) for row in rows)
    return table.getvalue().encode("utf-8-sig")  # Excel needs the mark to read UTF-8


def _cells(row: Row) -> list[str]:
    if not (report := row.report):
        return [
            row.student,
            row.source,
            "not_checked",
            row.headline,
            "",
            "",
            "",
            "",
            " ".join([row.error or "", *row.notes]),
        ]
    return [
        row.student,
        row.source,
        report.verdict,
        report.headline,
        f"{report.p_value:.2g}" if row.is_checked else "",
        report.key or "",
        str(row.words),
        str(row.marked_words) if row.is_checked and row.marked_words is not None else "",
        " ".join([*row.file_notes, *report.explanation, *row.class_notes]),
    ]


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@＝＋－＠")) else cell
