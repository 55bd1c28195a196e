"""wiremark keys import"""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from wiremark.cli.keys.common import (
    Device,
    Sure,
    Tokenizer,
    VocabSize,
    describe_offer,
    keep,
    require_tokenizer,
)
from wiremark.errors import InputError


def import_(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            help="A key file, an https:// address or - for stdin. With --from, the key's name.",
        ),
    ],
    config: Annotated[
        list[str] | None,
        typer.Argument(metavar="[CONFIG]", help="The engine's file, JSON or flags; - for stdin."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="Keep a key file's key under this name.")] = None,
    fingerprint: Annotated[
        str | None, typer.Option(help="Refuse a key file unless its key has this fingerprint.")
    ] = None,
    sure: Sure = False,
    engine: Annotated[str | None, typer.Option("--from", help="The engine, such as vllm.")] = None,
    tokenizer: Tokenizer = None,
    vocab_size: VocabSize = None,
    device: Device = None,
    sample: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A text that the engine marked, to test the key on."),
    ] = None,
) -> None:
    """Take in someone's key file, or an engine's key."""
    if engine and config and not (name or fingerprint):
        _from_engine(source, engine, config, tokenizer, vocab_size, device, sample)
    elif engine or config or vocab_size or device or sample:
        raise InputError(
            "Import a key file with `wiremark keys import FILE [--name NAME]`, and an engine's key "
            "with `wiremark keys import NAME --from ENGINE CONFIG --tokenizer ID_OR_FOLDER`."
        )
    else:
        _from_key_file(source, name, fingerprint, tokenizer, sure)


def _from_key_file(
    source: str, name: str | None, fingerprint: str | None, folder: str | None, sure: bool
) -> None:
    from wiremark.keys.files import key_file, sharing

    file = key_file.read(_content(source, key_file.MAX_BYTES))
    offer = sharing.offer(file)
    print(describe_offer(offer))
    if fingerprint is not None:
        sharing.require_fingerprint(file, fingerprint)
    else:
        print(offer.about_issuer)
        if not sure and sys.stdin.isatty():
            typer.confirm("Trust this key?", abort=True)
    print(f"Imported the key {sharing.accept(file, name, folder).name!r}.")


def _content(source: str, limit: int) -> bytes:
    from wiremark.keys.files.download import download
    from wiremark.keys.files.envelope import read_limited

    if source == "-":
        return sys.stdin.buffer.read(limit + 1)
    return download(source, limit) if "://" in source else read_limited(Path(source), limit)


def _from_engine(
    name: str,
    engine: str,
    words: list[str],
    tokenizer: str | None,
    vocab_size: int | None,
    device: str | None,
    sample: Path | None,
) -> None:
    from wiremark.keys.key import Key

    tokenizer = require_tokenizer(tokenizer)
    config = sys.stdin.read() if words == ["-"] else shlex.join(words) if words[1:] else words[0]
    if sample is None:
        keep(Key.from_engine(name, engine, config, tokenizer, vocab_size, device), "Imported")
        return

    from wiremark.detect.fitting import fitted_key
    from wiremark.documents import read_text

    try:
        text = read_text(sample.name, sample.read_bytes())
    except OSError as error:
        raise InputError(f"The sample {sample} cannot be read: {error.strerror}.") from None
    key, p_value = fitted_key(text, name, engine, config, tokenizer, vocab_size, device)
    keep(key, "Imported")
    found = "".join(f", {setting} {value}" for setting, value in key.settings.items())
    print(f"It finds the mark in {sample}: p = {p_value:.0e}{found}.")
