"""Results saved as they come, so that an evaluation can stop and go on, or be enlarged."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError

from wiremark import home
from wiremark.errors import InputError

Row = TypeVar("Row")

_BATCH = 8
_BYTES_AS_HEX = ConfigDict(ser_json_bytes="hex", val_json_bytes="hex")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


class Notebook:
    """A folder of results. Those of other conditions, or another version, lie in another."""

    def __init__(self, *conditions: object) -> None:
        self.folder = home.folder("evaluations", version("wiremark"), digest(*conditions))

    def rows(
        self, name: str, kind: type[Row], count: int, work: Callable[[range], Sequence[Row]]
    ) -> list[Row]:
        """The first `count` rows of a table. `work` makes those missing, a batch at a time."""
        path = self.folder / f"{name}.json"
        table = TypeAdapter(list[kind], config=_BYTES_AS_HEX)  # type: ignore[valid-type]
        try:
            rows: list[Row] = table.validate_json(path.read_bytes()) if path.exists() else []
        except ValidationError:
            raise InputError(f"{path} is damaged. Start again with --fresh.") from None
        while len(rows) < count:
            rows += work(range(len(rows), min(len(rows) + _BATCH, count)))
            home.write_atomically(path, table.dump_json(rows))
        return rows[:count]

    def clear(self) -> None:
        shutil.rmtree(self.folder)
        self.folder.mkdir(mode=0o700)
