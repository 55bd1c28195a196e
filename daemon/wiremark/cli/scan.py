"""wiremark scan"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from wiremark.cli.common import KeyNames
from wiremark.errors import InputError


def scan(
    corpus: Annotated[Path, typer.Argument(help="A JSON Lines or Parquet file.")],
    out: Annotated[Path | None, typer.Option(help="[default: NAME.verdicts.jsonl, here]")] = None,
    field: Annotated[str, typer.Option(help="The field that holds the text.")] = "text",
    key: KeyNames = None,
    assistant: Annotated[str | None, typer.Option(help="A model to weigh tokens; slow.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="[default: one a core]")] = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use a Ray cluster.")] = None,
) -> None:
    """Write a verdict for each row. Run it again to go on after an interruption."""
    if ray and not key:
        raise InputError("A cluster's workers get the keys' secrets, so name them with --key.")

    from rich.console import Console
    from rich.progress import Progress

    from wiremark.corpus.scan import scan as scan_corpus
    from wiremark.keys.store import checking_keys

    out = out or Path(f"{corpus.stem}.verdicts.jsonl")
    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Scanning", total=None)
        result = scan_corpus(
            corpus,
            out,
            checking_keys(key or ()),
            field=field,
            assistant=assistant,
            workers=workers,
            ray_address=ray,
            on_progress=lambda done, total: bar.update(task, completed=done, total=total),
        )
    print(f"{result.summary()}\nThe verdicts are in {out}.", file=sys.stderr)
    all_errors = result.tally["error"] == result.tally.total()
    raise typer.Exit(2 if all_errors or result.tally["could_not_check"] else 0)
