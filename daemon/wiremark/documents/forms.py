"""A table of form answers: who wrote each row, and which of its cells are writing."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from wiremark.documents.base.format import Table
from wiremark.documents.base.omissions import printable

_NAME = re.compile(r"\b(?:(?:sur|full|first|last|student)?names?|nom|prénom|nombre)\b", re.I)
_PART_OF_NAME = re.compile(r"first|given|last|family|surname|\b(?:pré)?nom\b", re.I)
_ACCOUNT = re.compile(r"\b(?:e-?mail|user ?name|student|pupil|author|id)\b", re.I)
_LONGEST_LABEL = 40
# A column is writing if any of its cells is longer than a name, a date or a choice would be.
_SHORTEST_WRITING = 60


class Answer(NamedTuple):
    row: int
    text: str
    name: str | None
    account: str | None  # an email address or id, which tells namesakes apart


def read_answers(table: Table) -> Iterator[Answer]:
    """Each row's written answers as one text. A table with no writing has no answers."""
    filled = {number: row for number, row in table.items() if row}
    header_number = _header_number(filled)
    header = filled.get(header_number, {})
    rows = {number: row for number, row in filled.items() if number > header_number}
    writing = {column for row in rows.values() for column in row if _is_writing(row[column])}
    if not writing:
        return
    labels = {
        column: label.replace("_", " ")
        for column, label in header.items()
        if column not in writing and len(label) <= _LONGEST_LABEL
    }
    accounts = [column for column, label in labels.items() if _ACCOUNT.search(label)]
    names = [column for column, label in labels.items() if _NAME.search(label)]
    names = [column for column in names if _PART_OF_NAME.search(labels[column])] or names
    if not all(_PART_OF_NAME.search(labels[column]) for column in names):
        names = _most_varied(names, rows)
    accounts = _most_varied([column for column in accounts if column not in names], rows)
    for number, row in rows.items():
        text = "\n\n".join(cell for column, cell in row.items() if column in writing)
        yield Answer(number, text, _joined(row, names), _joined(row, accounts))


def _header_number(rows: Table) -> int:
    """The row of labels, which may lie under a title, or 0 if there is none."""
    top = list(islice(rows.items(), 10))
    for number, row in top:
        labels = [cell.replace("_", " ") for cell in row.values() if len(cell) <= _LONGEST_LABEL]
        # "Student 07" is a student and "Student ID" is a label.
        wordy = [label for label in labels if not any(map(str.isdigit, label))]
        if len(row) > 1 and any(_NAME.search(label) or _ACCOUNT.search(label) for label in wordy):
            return number
    return next((number for number, row in top[:1] if not any(map(_is_writing, row.values()))), 0)


def _is_writing(cell: str) -> bool:
    return len(cell) >= _SHORTEST_WRITING and (" " in cell or not cell.isascii())


def _most_varied(columns: list[int], rows: Table) -> list[int]:
    """The column with most distinct values. An anonymous form puts one word in every row."""
    varieties = {column: len({row.get(column) for row in rows.values()}) for column in columns[:9]}
    return sorted(varieties, key=lambda column: -varieties[column])[:1]


def _joined(row: dict[int, str], columns: list[int]) -> str | None:
    return printable(" ".join(row[c].strip() for c in columns[:3] if c in row)) or None
