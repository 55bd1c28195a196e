"""What the subcommands share."""

import sys
import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from wiremark.errors import InputError

if TYPE_CHECKING:
    from wiremark.keys.files.sharing import Offer
    from wiremark.keys.key import Key

Name = Annotated[str, typer.Argument(metavar="NAME", help="The key's name.")]
Sure = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Tokenizer = Annotated[
    str | None, typer.Option(metavar="ID_OR_FOLDER", help="The model that writes under this key.")
]
VocabSize = Annotated[
    int | None, typer.Option(help="The engine's vocabulary size. By default, the likely ones.")
]
Device = Annotated[
    str | None,
    typer.Option(
        "--device",
        "--rng-device",
        help="What the engine runs on: cpu, cuda, or cuda:a100, say. By default, all are tried.",
    ),
]


def keep(key: "Key", deed: str) -> None:
    """Store a key, having made sure that it can read a text, and say so."""
    from wiremark.keys import store

    store.add(key.pinned())
    print(f"{deed} the key {key.name!r}: {kind(key.engine, key.scheme)}, {key.fingerprint}.")
    if key.published:
        print(key.makers, file=sys.stderr)
    if key.alternatives:
        print(
            "This mark depends on the engine's device or vocabulary size, so each check will try "
            f"the {len(key.marks)} likely ones. Giving --device and --vocab-size, if you know "
            "them, makes checks faster and a little sharper.",
            file=sys.stderr,
        )


def kind(engine: str | None, scheme: str) -> str:
    return f"{engine} {scheme}" if engine else scheme


def describe_offer(offer: "Offer") -> str:
    rows = {
        "Key": f"{offer.name} ({kind(offer.engine, offer.scheme)}{', retired' * offer.retired})",
        "Fingerprint": offer.fingerprint,
        "Issuer": f"{offer.issuer} ({offer.issuer_fingerprint})",
        "Tokenizers": ", ".join(offer.models),
        "Holds": f"the {offer.holds}",
        "Who can forge": offer.who_can_forge,
    }
    return "\n".join(
        textwrap.fill(text, 88, initial_indent=f"  {label:<15}", subsequent_indent=" " * 17)
        for label, text in rows.items()
        if text
    )


def require_tokenizer(tokenizer: str | None) -> str:
    """An engine's key finds nothing in another model's vocabulary, so there is no default."""
    if tokenizer is None:
        raise InputError("Name the model that the engine serves, with --tokenizer ID_OR_FOLDER.")
    return tokenizer
