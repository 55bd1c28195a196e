"""A class's files, each assigned to its student or set aside with a reason."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from wiremark.classroom.layouts import Owner, guess_owners, read_labels
from wiremark.documents import Document, printable, read_text
from wiremark.documents.base import refusals
from wiremark.errors import InputError

# Blackboard's receipt gives the student's full name, and any text that they typed in.
_FULL_NAME = re.compile(r"Name: (.{1,200}) \(")
_NOTHING_TYPED = "There is no student submission text data"


@dataclass(frozen=True, repr=False)
class Submission:
    student: str  # no two students of a class have the same
    source: str
    text: str
    error: str | None
    file_notes: tuple[str, ...] = ()  # about what was in the file, and was not checked


@dataclass(frozen=True, repr=False)
class SetAside:
    """A file that the platform added, which is nobody's work."""

    source: str
    reason: str


@dataclass(frozen=True, repr=False)
class ClassFiles:
    submissions: list[Submission]  # in order of student
    set_aside: list[SetAside]


def assign_to_students(documents: Iterable[Document]) -> ClassFiles:
    documents = list(documents)
    labels = read_labels(documents)
    labelled = [(d, label.name) for d, label in zip(documents, labels, strict=True) if label]
    receipts = [(d, name) for d, name in labelled if name.lastgroup == "receipt"]
    with_files = {name["id"] for _, name in labelled if name.lastgroup != "receipt"}
    full_names = {
        name["id"]: printable(full[1]) for d, name in receipts if (full := _FULL_NAME.match(d.text))
    }

    owned, unowned, set_aside = [], [], []
    for document, name in labelled:
        work = _students_own_text(document, name)
        if name.lastgroup == "receipt" and work.error and name["id"] in with_files:
            set_aside.append(SetAside(document.source, "Blackboard's receipt for a submission."))
        else:
            owned.append((Owner(full_names.get(name["id"], name["name"]), name["id"]), work))
    is_brightspace = any(label and label.platform == "Brightspace" for label in labels)
    for document in (d for d, label in zip(documents, labels, strict=True) if not label):
        if is_brightspace and document.path[-1] == "index.html":
            set_aside.append(SetAside(document.source, "Brightspace's list of the submissions."))
        else:
            unowned.append(document)
    owned += zip(guess_owners(unowned), unowned, strict=True)

    names = _distinct_names([owner for owner, _ in owned])
    submissions = [
        Submission(names[owner], d.source, d.text, d.error, d.notes) for owner, d in owned
    ]
    return ClassFiles(
        sorted(submissions, key=lambda s: (s.student.casefold(), s.source)), set_aside
    )


def _students_own_text(document: Document, name: re.Match[str]) -> Document:
    """The student's own words, out of a page or receipt that the platform wrote around them."""
    try:
        match name.lastgroup:
            case "link":
                raise InputError(refusals.LINK)
            case "typed" if not document.error:
                return replace(document, text=_unless_empty(document.text.partition("\n\n")[2]))
            case "receipt":
                return replace(document, text=_typed_in_receipt(document.text))
    except InputError as error:
        return replace(document, text="", error=str(error))
    return document


def _typed_in_receipt(receipt: str) -> str:
    field = receipt.partition("\nSubmission Field:")[2].rsplit("\nComments:", 1)[0]
    typed = _unless_empty("" if field.strip().startswith(_NOTHING_TYPED) else field)
    return read_text("typed.html", typed.encode()) if typed.startswith("<") else typed


def _unless_empty(text: str) -> str:
    if not text.strip():
        raise InputError(refusals.EMPTY)
    return text.strip()


def _distinct_names(owners: list[Owner]) -> dict[Owner, str]:
    distinct = dict.fromkeys(owners)
    namesakes = Counter(owner.name for owner in distinct)
    return {
        owner: f"{owner.name} ({owner.id})" if namesakes[owner.name] > 1 else owner.name
        for owner in distinct
    }
