"""Whose work a file is, going by how course platforms name their downloads."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from wiremark.documents import Document

# Each matches the name of a file, or of a folder or zip that holds one student's files. The last
# group to match (`lastgroup`) tells a receipt, a typed answer or a link from an uploaded file.
PLATFORMS = {
    "Moodle": re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_.*)?"),
    "Blackboard": re.compile(
        r"(?P<id>.+?_(?P<name>[^_]+))_attempt_\d{4}(?:-\d\d){5}(?:(?P<receipt>\.txt)|_.+)"
    ),
    "Brightspace": re.compile(r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- [^-]*\d{4}.*"),
    "Canvas": re.compile(
        r"(?:LATE_)?(?P<name>anon(?=_)|.+?)(?:_LATE|_late)?_"
        r"(?!20\d\d_[01]\d_)"  # a date is not a pair of ids
        r"(?P<id>(?<=anon_)[^_]+|\d+)_(?:(?P<typed>text\.html)|(?P<link>link\.html)|(?P<file>\d+)_.+)"
    ),
}
_LONGEST_NAME = 400
_MOST_FILES_OF_A_STUDENT = 3


@dataclass(frozen=True, repr=False)
class Owner:
    name: str
    id: str  # tells namesakes apart


@dataclass(frozen=True, repr=False)
class Label:
    """The name that a platform gave to a file, or to the folder or zip that holds it."""

    platform: str
    path: tuple[str, ...]
    name: re.Match[str]


def read_labels(documents: Sequence[Document]) -> list[Label | None]:
    labels = [_outermost_label(document.path) for document in documents]
    # Canvas gives each file its own number. Where several names have the same numbers, as in
    # "lab_1_2_", they follow a teacher's convention instead.
    paths = defaultdict(set)
    for label in labels:
        if label and label.name.lastgroup == "file":
            paths[label.name.group("id", "file")].add(label.path)
    doubtful = {path for same in paths.values() if len(same) > 1 for path in same}
    return [None if label and label.path in doubtful else label for label in labels]


def _outermost_label(path: tuple[str, ...]) -> Label | None:
    """The outermost name that fits decides, since students choose the names inside it."""
    for depth, part in enumerate(path, 1):
        for platform, pattern in PLATFORMS.items():
            if name := pattern.fullmatch(part[:_LONGEST_NAME]):
                return Label(platform, path[:depth], name)
    return None


def guess_owners(documents: Sequence[Document]) -> list[Owner]:
    """Owners of files that no platform named. In doubt, two files are two students' work."""
    paths = [document.path for document in documents if document.row is None]
    owners = dict(_owners_within(paths, depth=0))
    return [owners[d.path] if d.row is None else _respondent(d) for d in documents]


def _respondent(answer: Document) -> Owner:
    name = answer.author or answer.account or f"Row {answer.row}"
    return Owner(name, answer.account or answer.source)


def _owners_within(
    paths: list[tuple[str, ...]], depth: int
) -> Iterator[tuple[tuple[str, ...], Owner]]:
    files = [path for path in paths if len(path) == depth + 1]
    folders = defaultdict(list)
    for path in paths:
        if len(path) > depth + 1:
            folders[path[depth]].append(path)
    yield from zip(files, _named_by_file(files), strict=True)
    sizes = [len(inside) for inside in folders.values()]
    entries = len(files) + len(folders)
    # Many small folders belong to a student each. A lone folder, or a few large ones, hold classes.
    are_classes = sizes and (entries == 1 or median(sizes) > max(entries, _MOST_FILES_OF_A_STUDENT))
    for folder, inside in folders.items():
        if are_classes:
            yield from _owners_within(inside, depth + 1)
        else:
            owner = Owner(folder.removesuffix(".zip"), "/".join(inside[0][: depth + 1]))
            yield from ((path, owner) for path in inside)


def _named_by_file(paths: list[tuple[str, ...]]) -> Iterator[Owner]:
    """Google Classroom names each copy of a template "Student - Title"."""
    stems = [path[-1].rpartition(".")[0] or path[-1] for path in paths]
    halves = [stem.split(" - ", 1) for stem in stems if " - " in stem]
    name_is_first = len({head for head, _ in halves}) >= len({tail for _, tail in halves})
    for path, stem in zip(paths, stems, strict=True):
        yield Owner(stem.split(" - ")[0] if name_is_first else stem, "/".join(path))
