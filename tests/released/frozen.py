"""What release 0.1.0 computed and stored. `freeze.py` made it, and none of it may be edited."""

import json
import shutil
from pathlib import Path

from tests.support import MODEL
from wiremark import Key

FOLDER = Path(__file__).with_name("0.1.0")
PASSPHRASE = "placeholder passphrase"
SCHEMES, ENGINES, WELL_KNOWN = (
    json.loads((FOLDER / f"{name}.json").read_bytes())
    for name in ("schemes", "engines", "well_known")
)
UNMARKED = Path(__file__).with_name("unmarked.txt").read_text(encoding="utf-8").split("\n\n")


def old_draft(scheme, name="mine"):
    """A throwaway key, and a story that the 135M model drafted under it."""
    entry = SCHEMES[scheme]
    secret = bytes.fromhex(entry["secret"])
    key = Key(
        name=name, scheme=scheme, settings=entry["settings"], secret=secret, tokenizers=(MODEL,)
    )
    return key, entry["text"]


def old_engine_text(label):
    """An engine's key as the release stored it, and a text that bears its mark."""
    entry = ENGINES[label]
    key = Key(
        name="engine",
        scheme=entry["scheme"],
        settings=entry["settings"],
        secret=entry["secret"].encode(),
        tokenizers=(entry["tokenizer"],),
        engine=entry["engine"],
        origin="imported",
    )
    return key, entry["text"]


def copy_home(folder):
    """A teacher's data folder, which tests may then change."""
    return shutil.copytree(FOLDER / "home", folder)
