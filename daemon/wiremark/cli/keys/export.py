"""wiremark keys export"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from wiremark.cli.keys.common import Name, describe_offer
from wiremark.errors import InputError


def export(
    name: Name,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="FILE", help="Where to write it; - for stdout."),
    ] = None,
    issuer: Annotated[
        str | None, typer.Option(help="Sign under this name, now and from now on.")
    ] = None,
    engine: Annotated[
        str | None, typer.Option("--for", help="Print this engine's configuration instead.")
    ] = None,
) -> None:
    """Write a signed key file for others to check with, or hand a key to an engine."""
    if engine is None:
        _write_key_file(name, out, issuer)
    elif out or issuer:
        raise InputError("--out and --issuer are for key files. Leave them or --for out.")
    else:
        _print_configuration(name, engine)


def _write_key_file(name: str, out: Path | None, issuer: str | None) -> None:
    from wiremark.keys import signer
    from wiremark.keys.files import key_file, sharing

    if issuer is not None:
        signer.rename(issuer)
        print(f"Your key files and reports are now signed {issuer!r}.", file=sys.stderr)
    content = sharing.export(name)
    offer = sharing.offer(key_file.read(content))
    if out == Path("-"):
        sys.stdout.buffer.write(content)
    elif out:
        sharing.save(content, out)
        print(f"Wrote {out}")
    else:
        print(f"Wrote {sharing.save_in(Path(), content)}")
    print(describe_offer(offer), file=sys.stderr)
    print("Tell its readers the fingerprint some other way, to compare.", file=sys.stderr)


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
