"""What the subcommands share."""

import sys
import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from wiremark.keys.key import Key
    from wiremark.keys.sharing import Offer

Name = Annotated[str, typer.Argument(metavar="NAME", help="The key's name.")]
Sure = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Tokenizer = Annotated[
    str | None, typer.Option(metavar="ID_OR_FOLDER", help="The model that writes under this key.")
]
VocabSize = Annotated[
    int | None, typer.Option(help="The engine's vocabulary size, if not the model's own.")
]
Device = Annotated[
    str | None,
    typer.Option(
        "--device", "--rng-device", help="What the engine runs on: cpu, cuda, or cuda:a100, say."
    ),
]


def keep(key: "Key", deed: str) -> None:
    """Store a key, having made sure that it can read a text, and say so."""
    from wiremark.keys import store
    from wiremark.models.tokenizer import load_tokenizer

    if key.mark.needs_tokens:
        load_tokenizer(key.tokenizers[0])
    store.add(key)
    print(f"{deed} the key {key.name!r}: {kind(key.engine, key.scheme)}, {key.fingerprint}.")
    if key.published:
        print(key.makers, file=sys.stderr)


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


def warn_of_guessed_device(key: "Key", remedy: str) -> None:
    if "rng_device" in key.settings:
        print(
            "This mark differs between a CPU and a graphics card, and a CPU was assumed. Text made "
            f"on a card would be missed without a word. If the engine runs on one, {remedy}.",
            file=sys.stderr,
        )
