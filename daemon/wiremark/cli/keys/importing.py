"""wiremark keys import"""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from wiremark.cli.keys.common import (
    Device,
    Name,
    Tokenizer,
    VocabSize,
    keep,
    warn_of_guessed_device,
)
from wiremark.errors import InputError


def import_(
    name: Name,
    config: Annotated[
        list[str],
        typer.Argument(metavar="CONFIG", help="The engine's file, JSON or flags; - for stdin."),
    ],
    engine: Annotated[str, typer.Option("--from", help="The engine, such as vllm.")],
    tokenizer: Tokenizer = None,
    vocab_size: VocabSize = None,
    device: Device = None,
    sample: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A text that the engine marked, to test the key on."),
    ] = None,
) -> None:
    """Take in an engine's key."""
    _from_engine(name, engine, config, tokenizer, vocab_size, device, sample)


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

    if tokenizer is None:
        raise InputError("Name the model that the engine serves, with --tokenizer ID_OR_FOLDER.")
    config = sys.stdin.read() if words == ["-"] else shlex.join(words) if words[1:] else words[0]
    if sample is None:
        key = Key.from_engine(name, engine, config, tokenizer, vocab_size, device)
        keep(key, "Imported")
        if device is None:
            warn_of_guessed_device(key, "import it with --device cuda or --sample FILE instead")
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
