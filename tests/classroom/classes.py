"""Made-up classes, as each course platform would hand them to a teacher."""

import random
from dataclasses import replace
from functools import cache

from tests.documents.files import BY_HAND, by_libreoffice, honest_essay, zipped
from tests.support import MODEL, STORY
from wiremark import Drafter, Key
from wiremark.draft.request import Request

SIZE = 30
MARKED = {4: "pdf", 15: "docx", 27: "rtf"}  # which students, and in what format
BROKEN = 9


@cache
def school_key():
    key = Key.new("school", tokenizer=MODEL)
    secret = random.Random(1).randbytes(len(key.secret))
    return replace(key, secret=secret, origin="imported", issuer="Placeholder School")


@cache
def marked_essays():
    """Three real drafts. The model sometimes stops early, so the longest of five are kept."""
    requests = [
        Request(
            f"{STORY} Call it part {n}.", key=school_key(), max_tokens=260, temperature=1, seed=n
        )
        for n in range(5)
    ]
    texts = [draft.text.strip() for draft in Drafter(MODEL).draft_many(requests)]
    return sorted(texts, key=len)[-3:]


def essays():
    marked = dict(zip(MARKED, marked_essays(), strict=True))
    return [marked.get(number) or honest_essay(number, words=300) for number in range(SIZE)]


@cache
def mixed_files():
    """Each student's (suffix, content). LibreOffice writes the PDFs and the docx files."""
    texts, cycle = essays(), ["pdf", "docx", *BY_HAND.keys() - {"docx"}]
    suffixes = [MARKED.get(n) or sorted(cycle)[n % len(cycle)] for n in range(SIZE)]
    suffixes[BROKEN] = "docx"
    contents = {n: BY_HAND[s](texts[n]) for n, s in enumerate(suffixes) if s != "pdf"}
    for suffix in ("pdf", "docx"):
        numbers = [n for n in range(SIZE) if suffixes[n] == suffix]
        contents |= zip(numbers, by_libreoffice(suffix, [texts[n] for n in numbers]), strict=True)
    contents[BROKEN] = contents[BROKEN][:1500]
    return [(suffixes[n], contents[n]) for n in range(SIZE)]


def student(number):
    return f"Student {number:02}"


def _canvas(number, suffix, content):
    late = "_LATE" if number % 5 == 4 else ""
    stem = f"student{number:02}{late}_{1000 + number}"
    if suffix == "html":
        return {f"{stem}_text.html": f"<h1>Essay: {student(number)}</h1>".encode() + content}
    return {f"{stem}_{7000 + number}_My essay.{suffix}": content}


def _moodle(number, suffix, content):
    stem = f"{student(number)}_{300 + number}_assignsubmission"
    if suffix == "html":
        return {f"{stem}_onlinetext/onlinetext.html": content}
    if number % 3 == 0:
        return {f"{stem}_file/work.zip": zipped({f"work/essay.{suffix}": content})}
    return {f"{stem}_file{'/_'[number % 2]}essay.{suffix}": content}


def _blackboard(number, suffix, content):
    stem = f"Essay_one_s{number:02}_attempt_2026-03-01-09-{number:02}-00"
    typed = "There is no student submission text data for this assignment."
    files = {f"{stem}_essay.{suffix}": content}
    if suffix == "html":
        typed, files = content.decode(), {}
    receipt = (
        f"Name: {student(number)} (s{number:02})\nAssignment: Essay one\n\n"
        f"Submission Field:\n{typed}\n\nComments:\nNone.\n\nFiles:\n"
    )
    return files | {f"{stem}.txt": receipt.replace("\n", "\r\n")}


def _brightspace(number, suffix, content):
    stem = f"{500 + number}-9001 - {student(number)} - Mar 1, 2026 926 PM"
    return {f"{stem}{['/', ' - '][number % 2]}essay.{suffix}": content, "index.html": "<p>List"}


def _google_classroom(number, suffix, content):
    return {f"Essay one/{student(number)} - Essay one.{suffix}": content}


def _folders(number, suffix, content):
    return {f"Term two/{student(number)}/essay.{suffix}": content}


LAYOUTS = {
    "Canvas": _canvas,
    "Moodle": _moodle,
    "Blackboard": _blackboard,
    "Brightspace": _brightspace,
    "Google Classroom": _google_classroom,
    "folders": _folders,
}


def download(layout, files=None):
    members = {}
    for number, (suffix, content) in enumerate(files or mixed_files()):
        members |= LAYOUTS[layout](number, suffix, content)
    return zipped(members)
