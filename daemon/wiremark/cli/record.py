"""`wiremark record`"""

from typing import Annotated

import typer

from wiremark import record
from wiremark.cli.common import AsJson, new_app, print_json
from wiremark.errors import InputError

app = new_app("Keep a record of your drafts, so that a check can recognise a paraphrase of one.")


@app.command()
def on() -> None:
    """Store the text of every draft from now on. The first use downloads a 23 MB model."""
    from wiremark.record import store

    record.turn_on()
    print(f"The record is on. The text of every new draft is kept, unencrypted, in {store.path()}.")


@app.command()
def off() -> None:
    """Stop storing drafts, and stop looking for them in checks."""
    record.turn_off()
    print("The record is off. What it holds stays until `wiremark record erase --all`.")


@app.command("list")
def list_drafts(as_json: AsJson = False) -> None:
    """Show how each recorded draft begins. --json gives the whole text."""
    from wiremark.record import store

    entries = store.entries()
    if not as_json:
        print(f"The record is {'on' if record.is_on() else 'off'}. Drafts held: {len(entries)}.")
    for entry in entries:
        if as_json:
            print_json({**vars(entry), "drafted": entry.drafted.isoformat()})
        else:
            opening = "".join(filter(str.isprintable, " ".join(entry.text.split())[:64]))
            print(f"{entry.number:>4}  {entry.drafted.astimezone():%Y-%m-%d %H:%M}  {opening}")


@app.command()
def erase(
    numbers: Annotated[list[int] | None, typer.Argument(help="As `list` shows them.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Erase every draft.")] = False,
) -> None:
    """Erase drafts from the record, for good."""
    from wiremark.record import store

    if bool(numbers) == everything:
        raise InputError("Give either the numbers of the drafts to erase, or --all.")
    if numbers:
        store.erase(numbers)
    else:
        store.erase_all()
    print("Erased.")
