"""Checking a class through the library, with the school's key alone."""

from tests.classroom.classes import school_key, student
from wiremark import Detector
from wiremark.classroom.checking import ClassCheck
from wiremark.documents import File, read_documents


def check_files(files, assignment=None):
    documents = read_documents(File.holding(name, content) for name, content in files.items())
    check = ClassCheck(documents, Detector([school_key()], None), assignment)
    list(check)
    return check


def check_texts(texts, assignment=None):
    files = {f"{student(number)}.txt": text.encode() for number, text in enumerate(texts)}
    return check_files(files, assignment)


def flagged(check):
    return [row.number for row in check.rows if row.report and row.report.verdict == "found"]
