"""What the commands share: how they are declared, and how they print."""

import json
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from wiremark.detect.report.fields import Report

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
KeyNames = Annotated[
    list[str] | None, typer.Option("--key", help="Try only this key. Repeat it for several.")
]
# A path or a command in a message must stay whole, so that it can be copied.
_WRAPPER = textwrap.TextWrapper(88, "  ", "  ", break_long_words=False, break_on_hyphens=False)


def new_app() -> typer.Typer:
    # Plain help starts faster, and typer's own tracebacks would print secrets among the locals.
    return typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


def print_json(fields: dict[str, object]) -> None:
    print(json.dumps(fields), flush=True)


def describe(report: "Report") -> str:
    """A report laid out for a terminal."""
    blocks = [_block(report.headline, report.explanation)]
    for span in report.spans:
        blocks.append(
            f"  Characters {span.start:,} to {span.end:,}: {span.key}, p = {span.p_value:.0e}"
        )
    if report.oddities:
        blocks.append(
            f"  Apart from any watermark, {len(report.oddities):,} places hold hidden characters "
            "or look-alike letters."
        )
    explained = " ".join(report.explanation)
    for entry in report.not_checked:
        # The user did not ask for the well-known keys, so only --json lists a missing one.
        if entry.kind != "well_known" and entry.reason not in explained:
            blocks.append(_block("", [f"Not tried: {entry.name}. {entry.reason}"]))
    if report.likeness:
        blocks.append(_block(report.likeness.headline, [report.likeness.explanation]))
    return "\n".join(blocks)


def _block(headline: str, sentences: Sequence[str]) -> str:
    body = _WRAPPER.fill(" ".join(sentences))
    return f"{headline}\n{body}".lstrip("\n")
