"""Reading back what a saved report shows, for the facts that its record does not repeat."""

import html
import re
from typing import Any

_TEXT = re.compile(r'<div class="text" dir="auto">(.*?)</div>', re.DOTALL)
_HIGHLIGHT = re.compile("</?mark[^>]*>")
_HEADLINE = re.compile(r'<section class="verdict \w+">\s*<h2>([^<]*)</h2>')
_DETAILS = re.compile("<dt>SHA-256 of the text</dt>(.*?)</dl>", re.DOTALL)
_NOT_TRIED = re.compile("<dt>Could not be tried</dt><dd>([^<]*)</dd>")
_NOT_A_KEY = ("Well-known keys for ", "record of drafts")


def shown_texts(page: str) -> list[str]:
    """Each text that was checked. The page escapes them, so any tag within one is the page's."""
    return [html.unescape(_HIGHLIGHT.sub("", text)) for text in _TEXT.findall(page)]


def upgraded_record(record: dict[str, Any], page: str) -> dict[str, Any]:
    """A version 1 record with the fields that version 2 added, which are read from its page."""
    shown = zip(record["checks"], _HEADLINE.findall(page), _DETAILS.findall(page), strict=True)
    return record | {"method": 1, "checks": [_upgraded_check(*each) for each in shown]}


def _upgraded_check(check: dict[str, Any], headline: str, details: str) -> dict[str, Any]:
    return check | {
        "headline": html.unescape(headline),
        "untried": _untried(details),
        "private_parts": [key["fingerprint"] for key in check["keys"] if key["origin"] == "own"],
        "notes": [],
    }


def _untried(details: str) -> list[dict[str, Any]]:
    listed = _NOT_TRIED.search(details)
    names = html.unescape(listed[1]).split(", ") if listed else []
    return [
        {"name": name, "fingerprint": None, "reason": ""}
        for name in names
        if not name.startswith(_NOT_A_KEY)
    ]
