"""One file a subject. Each has aiohttp `routes`, and may list its messages' classes in `TYPES`."""

import pkgutil
from importlib import import_module
from types import ModuleType


def modules() -> list[ModuleType]:
    return [import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)]
