"""Using a sound copy of a key, from a backup or a key file, to repair the one that is stored."""

from dataclasses import replace

from wiremark.errors import UnavailableError
from wiremark.keys import store
from wiremark.keys.key import Key
from wiremark.keys.stored import Record, checksum_of
from wiremark.keys.unlocking import unlock


def is_record_of(record: Record, key: Key) -> bool:
    """Either sign is enough, since the other may be what was damaged."""
    same_secret = record.checksum == checksum_of(key.secret) and record.name == key.name
    same_mark = record.fingerprint == key.fingerprint
    return (same_secret or same_mark) and record.origin == key.origin


def stored_key(record: Record) -> Key | None:
    """The key as the vault has it now, whatever this process remembers. None if it is unusable."""
    try:
        return unlock(record)
    except UnavailableError:
        return None


def bring_up_to_date(record: Record, key: Key) -> tuple[str, bool]:
    """Give a record all that `key` has. Returns the key's name, and whether it needed mending."""
    broken = stored_key(record) is None
    name = store.mend(record, key) if broken else record.name
    store.merge(name, key)
    return name, broken


def replace_secret(record: Record, stored: Key, key: Key) -> str:
    """Use `key`'s secret, where the stored one opens but differs. Returns the old one's new name.

    That is damage to the part held back, from before the record had a checksum. Nothing shows which
    of the two is the damaged one, so neither is thrown away.
    """
    displaced = store.add_under_free_name(replace(stored, retired=True))
    store.mend(record, key)
    return displaced.name
