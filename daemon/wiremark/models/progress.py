"""News of the slow steps before a model's first use."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Progress:
    stage: Literal["download", "export"]
    done: int  # bytes of a download, or layers of an export
    total: int


OnProgress = Callable[[Progress], None]


def silently(progress: Progress) -> None:
    """Tell nobody."""
