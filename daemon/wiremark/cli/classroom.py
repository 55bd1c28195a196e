"""wiremark class"""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wiremark.cli.common import AsJson, KeyNames, describe, new_app, new_detector, print_json
from wiremark.errors import InputError

if TYPE_CHECKING:
    from wiremark.classroom.checking import ClassCheck
    from wiremark.classroom.results import Row
    from wiremark.documents import Document

app = new_app()


@app.command()
def check_class(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="A zip, a folder, a form, or files.")
    ],
    assignment: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The assignment, whose text is not counted.")
    ] = None,
    prompt: Annotated[str | None, typer.Option(help="The assignment, typed here instead.")] = None,
    key: KeyNames = None,
    keys_only: Annotated[bool, typer.Option("--keys-only", help="Use no model.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save a CSV and signed reports here.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check a whole class. A file that cannot be read is reported, and the rest go on."""
    from wiremark.classroom.checking import ClassCheck
    from wiremark.documents import files_at, read_documents

    files = [file for path in paths for file in files_at(path)]
    if out and out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give --out a folder.")
    assigned = list(read_documents(files_at(assignment))) if assignment else []
    question = f"{prompt or ''}\n\n{_assignment_text(assigned)}"
    check = ClassCheck(read_documents(files), new_detector(key, keys_only), question)
    for row in check:
        if row.is_final:
            print_json(row.to_dict()) if as_json else print(_line(row), flush=True)
    print(_summary(check), file=sys.stderr if as_json else sys.stdout)
    if out:
        _save(check, out)
    verdicts = {row.report.verdict for row in check.rows if row.report}
    raise typer.Exit(2 if not verdicts or "could_not_check" in verdicts else 0)


def _assignment_text(documents: list["Document"]) -> str:
    for document in documents:
        if document.error:
            raise InputError(f"The assignment {document.source} cannot be read. {document.error}")
        for note in document.notes:
            print(f"The assignment {document.source}: {note}", file=sys.stderr)
    return "\n\n".join(document.text for document in documents)


def _line(row: "Row") -> str:
    details = [row.error, *row.notes] if row.error else row.notes
    if row.report and row.report.key:
        details = [*row.report.explanation, *details]
    return "\n    ".join([f"{row.headline:<23} {row.student}  [{row.source}]", *details])


def _summary(check: "ClassCheck") -> str:
    from wiremark.documents import printable

    lines = [f"Set aside: {file.source}. {file.reason}" for file in check.files.set_aside]
    if finding := check.finding:
        lines += ["", f"{finding.headline}. {finding.explanation}", describe(finding.report)]
        passages = (finding.text[span.start : span.end] for span in finding.report.spans)
        lines += [f"  “{printable(' '.join(passage[:200].split()))}…”" for passage in passages]
    tally = Counter(row.headline for row in check.rows)
    lines += ["", "; ".join(f"{headline}: {count}" for headline, count in tally.most_common())]
    return "\n".join([*lines, *check.untried, *check.odds, *check.caveats])


def _save(check: "ClassCheck", folder: Path) -> None:
    from wiremark.classroom.reports.files import saved_files
    from wiremark.home import write_atomically

    folder.mkdir(parents=True, exist_ok=True)
    for name, content in saved_files(check):
        write_atomically(folder / name, content)
    print(f"Saved the CSV and a signed report for each student in {folder}.", file=sys.stderr)
