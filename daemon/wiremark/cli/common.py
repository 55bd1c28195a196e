"""What the commands share: how they are declared, and how they print."""

import json
import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from wiremark.detect.report import Report

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
KeyNames = Annotated[
    list[str] | None, typer.Option("--key", help="Try only this key. Repeat it for several.")
]


def new_app() -> typer.Typer:
    # Plain help starts faster, and typer's own tracebacks would print secrets among the locals.
    return typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


def print_json(fields: dict[str, object]) -> None:
    print(json.dumps(fields), flush=True)


def describe(report: "Report") -> str:
    """A report's headline and explanation, laid out for a terminal."""
    sentences = " ".join(report.explanation)
    indented = textwrap.fill(sentences, 88, initial_indent="  ", subsequent_indent="  ")
    return f"{report.headline}\n{indented}"
