"""wiremark keys new"""

from dataclasses import replace
from typing import Annotated

import typer

from wiremark.cli.keys.common import (
    Device,
    Name,
    Tokenizer,
    VocabSize,
    keep,
    require_tokenizer,
)
from wiremark.errors import InputError


def new(
    name: Name,
    scheme: Annotated[str | None, typer.Option(help="The scheme, or the engine's format.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A setting of the scheme. Repeatable."),
    ] = None,
    engine: Annotated[
        str | None,
        typer.Option("--for", help="Make it for vllm, sglang, tensorrt-llm or transformers."),
    ] = None,
    tokenizer: Tokenizer = None,
    vocab_size: VocabSize = None,
    device: Device = None,
) -> None:
    """Make a key with a fresh secret."""
    from wiremark.keys.key import Key
    from wiremark.models.tokenizer import DEFAULT_TOKENIZER
    from wiremark.schemes import DEFAULT_SCHEME, configure

    given = dict(map(_setting, settings or []))
    if engine is None:
        if vocab_size or device:
            raise InputError("--vocab-size and --device describe an engine. Name it with --for.")
        scheme = scheme or DEFAULT_SCHEME
        checked = configure(scheme, given).model_dump()
        keep(Key.new(name, scheme, tokenizer or DEFAULT_TOKENIZER, **checked), "Made")
        return

    from wiremark.engines import fresh_fields

    fields = fresh_fields(engine, scheme) | given
    key = Key.from_engine(name, engine, fields, require_tokenizer(tokenizer), vocab_size, device)
    keep(replace(key, origin="own"), "Made")
    print(f"It reads text by models with the vocabulary of {key.tokenizers[0]}.")
    print(f"`wiremark keys export {name} --for {key.engine}` prints the engine's configuration.")


def _setting(assignment: str) -> tuple[str, str]:
    name, equals, value = assignment.partition("=")
    if not equals:
        raise InputError("A setting is written NAME=VALUE, as in --set context=4.")
    return name.replace("-", "_"), value
