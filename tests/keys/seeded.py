"""Keys that are the same in every run, under a name that the test chooses."""

import zlib
from dataclasses import replace

from tests.support import seeded_key


def named_key(name, scheme="gumbel", number=0, **settings):
    """Keys of different names have different secrets, and `number` gives one name several."""
    return replace(seeded_key(scheme, zlib.crc32(name.encode()) + number, **settings), name=name)
