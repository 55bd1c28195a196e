"""Find LLM text watermarks, and draft watermarked text."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wiremark.detect.detector import Detector
    from wiremark.detect.report.fields import Report, Span
    from wiremark.draft.drafter import Draft, Drafter
    from wiremark.errors import InputError, UnavailableError, WiremarkError
    from wiremark.keys.key import Key

__all__ = [
    "Detector",
    "Draft",
    "Drafter",
    "InputError",
    "Key",
    "Report",
    "Span",
    "UnavailableError",
    "WiremarkError",
]

_MODULES = {
    "Detector": "detect.detector",
    "Draft": "draft.drafter",
    "Drafter": "draft.drafter",
    "InputError": "errors",
    "Key": "keys.key",
    "Report": "detect.report.fields",
    "Span": "detect.report.fields",
    "UnavailableError": "errors",
    "WiremarkError": "errors",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that the command line starts at once."""
    if name not in _MODULES:
        raise AttributeError(f"module 'wiremark' has no attribute {name!r}")
    return getattr(import_module(f"wiremark.{_MODULES[name]}"), name)
