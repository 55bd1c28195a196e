"""The daemon's routes, in a file for each subject.

Each file has an aiohttp `routes` table. It may also have `TYPES`, the classes of its messages, and
`add_state(app)`, which stores what its routes share on a new application.
"""

import pkgutil
from importlib import import_module
from types import ModuleType


def modules() -> list[ModuleType]:
    return [import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)]
