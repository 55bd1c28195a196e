"""wiremark keys list"""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wiremark.cli.common import AsJson, print_json
from wiremark.cli.keys.common import kind

if TYPE_CHECKING:
    from wiremark.keys.key import Key
    from wiremark.keys.stored import Record

_SHOWN = ("name", "fingerprint", "scheme", "engine", "origin", "issuer", "retired", "tokenizers")


def list_(
    published: Annotated[
        bool, typer.Option("--well-known", help="List the published keys that checks also try.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List your keys, without their secrets."""
    from wiremark.keys import store, well_known

    keys = well_known.keys() if published else store.stored_keys()
    problems = {} if published else {one.name: store.problem_of(one) for one in store.stored_keys()}
    if as_json:
        for key in keys:
            print_json({**_fields(key), "problem": problems.get(key.name)})
    elif keys:
        _print_table(
            [("NAME", "FINGERPRINT", "SCHEME", "ORIGIN", "ADDED", "MODELS"), *map(_row, keys)]
        )
    else:
        print("You have no keys yet. `wiremark keys new NAME` makes one.")
    for problem in filter(None, problems.values()):
        print(problem, file=sys.stderr)


def _fields(key: "Key | Record") -> dict[str, Any]:
    shown = {name: getattr(key, name) for name in _SHOWN}
    settings = {"settings": key.settings, "alternatives": key.alternatives, "pins": key.pins}
    return {**shown, **settings, "added": key.added.isoformat()}


def _row(key: "Key | Record") -> tuple[str, ...]:
    if getattr(key, "damage", None):
        return key.name, key.fingerprint, "(damaged record)", "", "", ""
    origin = f"from {key.issuer}" if key.issuer else key.origin.replace("_", "-")
    devices = {settings.get("rng_device") for settings in (key.settings, *key.alternatives)} - {
        None
    }
    device = " on any device" if len(devices) > 1 else "".join(f" on {one}" for one in devices)
    return (
        key.name,
        key.fingerprint,
        kind(key.engine, key.scheme) + device,
        origin + ", retired" * key.retired,
        f"{key.added.astimezone():%Y-%m-%d}",
        ", ".join(key.tokenizers),
    )


def _print_table(rows: list[tuple[str, ...]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
