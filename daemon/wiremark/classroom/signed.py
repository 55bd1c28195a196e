"""The report format: an HTML page that holds a record of its checks, and ends with a seal.

The seal signs every byte before it, so the page that people read is what was signed.
"""

import base64
import hashlib
import re
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ValidationError

from wiremark.detect.report import KeyResult, Span, Verdict
from wiremark.errors import InputError
from wiremark.keys import signer

MAX_REPORT_BYTES = 200_000_000

_RECORD = re.compile(rb'<script type="application/json" id="record">([^<]*)</script>')
_SEAL_OPENS, _SEAL_CLOSES = b"<!-- wiremark seal ", b" -->\n"


class CheckRecord(BaseModel, frozen=True):
    """One text's result, and what it takes to get it again."""

    source: str
    text_sha256: str
    left_out: list[tuple[int, int]]
    assistant: str | None
    keys: list[KeyResult]
    verdict: Verdict
    p_value: float
    key: str | None
    spans: list[Span]


class ReportRecord(BaseModel, frozen=True):
    version: Literal[1] = 1
    student: str
    time: datetime
    detector: str  # wiremark's version
    prompt: str | None
    checks: list[CheckRecord]


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def sealed(page: bytes) -> bytes:
    return page + _seal_line(signer.seal("report", page))


def unseal(content: bytes) -> tuple[ReportRecord, signer.Signer]:
    """The record and who signed it, or an InputError if one byte has changed since."""
    page, opens, rest = content.rpartition(_SEAL_OPENS)
    if not opens:
        raise InputError(
            "This file has no seal: it is not a wiremark report, or it was cut off, changed or "
            "saved again by another program. Ask for the original."
        )
    try:
        seal = signer.Seal.model_validate_json(base64.b64decode(rest.removesuffix(_SEAL_CLOSES)))
    except ValueError:
        seal = None
    if not seal or opens + rest != _seal_line(seal) or not seal.fits("report", page):
        raise InputError("This report has been changed since it was signed. Ask for the original.")
    record = _RECORD.search(page)
    try:
        return ReportRecord.model_validate_json(record[1] if record else b""), seal.signer
    except ValidationError:
        raise InputError("This report is from a newer wiremark. Upgrade, and try again.") from None


def _seal_line(seal: signer.Seal) -> bytes:
    return _SEAL_OPENS + base64.b64encode(seal.model_dump_json().encode()) + _SEAL_CLOSES
