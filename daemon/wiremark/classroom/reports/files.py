"""The files that a teacher saves: a CSV for the gradebook, and each student's signed report."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import version

import jinja2

from wiremark.classroom.checking import ClassCheck
from wiremark.classroom.reports import signed
from wiremark.classroom.results import Row
from wiremark.detect.report import wording
from wiremark.detect.report.fields import Report
from wiremark.detect.report.method import METHOD
from wiremark.keys.signer import own_signer

GRADEBOOK_NAME = "Results.csv"
_CSV_HEADER = "student,file,verdict,result,p_value,key,words,marked_words,notes"
_LONGEST_FILE_STEM = 50


def saved_files(check: ClassCheck) -> Iterator[tuple[str, bytes]]:
    """The gradebook and every report, each with a name that is safe on any system."""
    yield GRADEBOOK_NAME, gradebook(check.rows)
    for student, name in report_names(check).items():
        yield name, student_report(check, student)


def gradebook(rows: Iterable[Row]) -> bytes:
    table = io.StringIO()
    writer = csv.DictWriter(table, _CSV_HEADER.split(","), quoting=csv.QUOTE_ALL)
    writer.writeheader()
    for row in rows:
        writer.writerow({column: _as_text(cell) for column, cell in _cells(row).items()})
    return table.getvalue().encode("utf-8-sig")  # Excel needs the byte-order mark to read UTF-8


def _cells(row: Row) -> dict[str, str]:
    """A column that is missing here is left empty."""
    cells = {"student": row.student, "file": row.source, "result": row.headline}
    if not (report := row.report):
        return cells | {"verdict": "not_checked", "notes": " ".join([row.error or "", *row.notes])}
    cells |= {"verdict": report.verdict, "key": report.key or "", "words": str(row.words)}
    cells["notes"] = " ".join([*row.file_notes, *report.explanation, *row.class_notes])
    if row.is_checked:
        cells["p_value"] = f"{report.p_value:.2g}"
        cells["marked_words"] = "" if row.marked_words is None else str(row.marked_words)
    return cells


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@＝＋－＠")) else cell


def report_names(check: ClassCheck) -> dict[str, str]:
    names: dict[str, str] = {}
    taken: set[str] = set()
    for student in dict.fromkeys(row.student for row in check.rows):
        plain = " ".join(re.findall(r"[\w'-]+", student))[:_LONGEST_FILE_STEM].strip() or "student"
        stem, copy = plain, 1
        while stem.casefold() in taken:
            stem = f"{plain} ({(copy := copy + 1)})"
        taken.add(stem.casefold())
        names[student] = f"Report for {stem}.html"
    return names


def student_report(check: ClassCheck, student: str) -> bytes:
    """The report names no other student, so it can be handed to this one."""
    rows = [row for row in check.rows if row.student == student]
    record = signed.ReportRecord(
        student=student,
        time=check.began,
        detector=_version(),
        method=METHOD,
        prompt=check.assignment,
        checks=[_check_record(check, row, row.report) for row in rows if row.report],
    )
    page = _template().render(record=record, rows=rows, odds=check.odds, signer=own_signer())
    return signed.sealed(page.encode())


def _check_record(check: ClassCheck, row: Row, report: Report) -> signed.CheckRecord:
    fingerprints = {key.name: key.fingerprint for key in reversed(check.keys)}
    untried = [
        signed.UntriedKey(name=key.name, fingerprint=fingerprints[key.name], reason=key.reason)
        for key in report.not_checked
        if key.kind == "key"
    ]
    return signed.CheckRecord(
        source=row.source,
        text_sha256=signed.text_hash(row.text),
        left_out=report.left_out,
        assistant=report.assistant,
        keys=report.keys,
        untried=untried,
        private_parts=signed.private_parts(check.keys, report),
        readings=signed.readings(check.keys, report),
        well_known_untried=signed.well_known_untried(report),
        verdict=report.verdict,
        headline=report.headline,
        p_value=report.p_value,
        key=report.key,
        spans=report.spans,
        notes=list(row.file_notes),
    )


@cache
def _version() -> str:
    return version("wiremark")


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(wording=wording, text_hash=signed.text_hash)
    return environment.get_template("report.html")
