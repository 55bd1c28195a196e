"""wiremark keys export"""

import sys
from typing import Annotated

import typer

from wiremark.cli.keys.common import Name
from wiremark.errors import InputError


def export(
    name: Name,
    engine: Annotated[str, typer.Option("--for", help="Print this engine's configuration.")],
) -> None:
    """Hand a key to an engine."""
    _print_configuration(name, engine)


def _print_configuration(name: str, engine: str) -> None:
    from wiremark.engines import canonical_name
    from wiremark.keys import store

    key, engine = store.load(name), canonical_name(engine)
    if key.engine != engine:
        raise InputError(
            f"The key {name!r} is in the format of {key.engine or 'wiremark'}, which {engine} "
            f"cannot use. Make one with `wiremark keys new NAME --for {engine}`."
        )
    print(key.engine_config.to_json())
    print("This holds the key's secret: whoever reads it can make the mark.", file=sys.stderr)
