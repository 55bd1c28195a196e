"""The user's keys: one record each in the data folder, with the secret kept in the vault."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import chain, count
from typing import Any

from wiremark import home
from wiremark.errors import InputError, UnavailableError
from wiremark.keys import pinning, vault, well_known
from wiremark.keys.key import Key
from wiremark.keys.stored import OWN_KEY_NAME, Record, checksum_of, path_of, read
from wiremark.keys.unlocking import UnusableKey, unlock

Changes = dict[str, Any]


def records() -> list[Record]:
    """What is stored: any damaged records, then the oldest first. This never opens the keyring."""
    stored = []
    for path in home.folder("keys").glob("*.json"):
        with suppress(FileNotFoundError):  # removed just now
            stored.append(read(path))
    return sorted(stored, key=lambda record: (not record.damage, record.added, record.name))


def record_of(name: str) -> Record:
    try:
        return read(path_of(name))
    except FileNotFoundError:
        raise InputError(
            f"There is no key named {name!r}. `wiremark keys list` shows your keys."
        ) from None


def load(name: str) -> Key:
    return _opened(record_of(name))


def load_all() -> list[Key]:
    """Every key. One that cannot be opened says why when it is used."""
    keys = [(record, _opened_or_unusable(record)) for record in records()]
    # A key may also fail to open because it was removed just now.
    return [key for record, key in keys if path_of(record.name).exists()]


def problem_of(record: Record) -> str | None:
    """Why a key cannot be opened, if it cannot."""
    key = _opened_or_unusable(record)
    return key.problem if isinstance(key, UnusableKey) else None


def own_key() -> Key:
    """The key that drafts by default: the user's oldest, made now if there is none."""
    with home.lock("keys"):
        own = (one for one in records() if one.origin == "own" and not (one.retired or one.engine))
        record = next(own, None) or _add(Key.new(_free_name(OWN_KEY_NAME)), automatic=True)
    return _opened_or_unusable(record)


def checking_keys(names: Sequence[str] = ()) -> list[Key]:
    """The keys named, or else all that a check tries by default."""
    if names:
        return [key for name in names for key in _named(name)]
    if not records():
        own_key()
    keys = load_all()
    # Where the hub is blocked, the automatic key never gets its tokenizer. It has marked nothing,
    # so it must not make every check under a school's key incomplete.
    unused = {record.name for record in records() if record.automatic and not record.pins}
    return [*([key for key in keys if key.name not in unused] or keys), *well_known.ready_keys()]


def add(key: Key) -> None:
    """Store a key, with those of its tokenizers that are on this computer."""
    with home.lock("keys"):
        _add(key)


def add_under_free_name(key: Key) -> Key:
    with home.lock("keys"):
        _add(key := replace(key, name=_free_name(key.name)))
    return key


def merge(name: str, key: Key) -> None:
    """Let a stored key read all that `key` reads, beside what it reads already."""

    def merged(record: Record) -> Changes:
        entries = pinning.merged(record.entries, key.entries)
        others = [one for one in key.alternatives if one not in record.alternatives]
        return {
            "tokenizers": tuple(entries),
            "pins": {model: sha256 for model, sha256 in entries.items() if sha256},
            "alternatives": (*record.alternatives, *others),
            "backed_up": record.backed_up and len(entries) == len(record.entries),
        }

    _amend(name, merged)


def retire(name: str, *, retired: bool = True) -> None:
    _amend(name, lambda _: {"retired": retired})


def note_backed_up(name: str, saved: Key) -> None:
    """A backup is current only if it has every tokenizer that the key has."""

    def noted(record: Record) -> Changes:
        return {"backed_up": record.backed_up or pinning.includes(saved.entries, record.entries)}

    _amend(name, noted)


def mend(record: Record, key: Key) -> str:
    """Put `key`, a sound copy, in the place of a damaged record or secret. Returns its name."""
    # The record may know of tokenizers that came after the copy was made.
    known = record.entries if set(record.pins) <= set(record.tokenizers) else record.pins
    key = key.with_tokenizers(pinning.merged(known, key.entries))
    if not record.damage:
        key = replace(key, added=record.added, retired=record.retired)
    with home.lock("keys"):
        receipt, name = vault.put(key.secret), record.name
        if record.nameless:
            path_of(name).unlink()
            name = _free_name(key.name)
        Record.of(replace(key, name=name), receipt).write()
    if record.receipt:
        with suppress(UnavailableError):  # the keyring that held it may be what was lost
            vault.delete(record.receipt)
    return name


def set_aside(record: Record) -> None:
    """Take a damaged record out of use. Its file is kept, in case it can be repaired by hand."""
    with home.lock("keys"):
        path = path_of(record.name)
        names = (path.with_suffix(f".damaged-{number}") for number in count(1))
        path.rename(next(free for free in names if not free.exists()))


def remove(name: str) -> None:
    with home.lock("keys"):
        record, path = record_of(name), path_of(name)
        # The record goes first, for the reason that it is written last.
        path.replace(removed := path.with_suffix(".removed"))
        try:
            if record.receipt:
                vault.delete(record.receipt)
        except UnavailableError:
            removed.replace(path)
            raise
        removed.unlink()
        if not any(other.damage for other in records()):
            in_use = {sha256 for other in records() for sha256 in other.pins.values()}
            for sha256 in set(record.pins.values()) - in_use:
                pinning.discard(sha256)


def _named(name: str) -> list[Key]:
    """The user's key of that name, or else the well-known one."""
    published = [] if path_of(name).exists() else well_known.ready_keys(name)
    return published or [_opened_or_unusable(record_of(name))]


def _add(key: Key, *, automatic: bool = False) -> Record:
    if path_of(key.name).exists():
        raise InputError(f"There is already a key named {key.name!r}. Choose another name.")
    # The secret goes first: a crash between the two writes must not leave a record without one.
    record = Record.of(key.pinned_where_at_hand(), vault.put(key.secret))
    record = record.model_copy(update={"automatic": automatic})
    record.write()
    return record


def _amend(name: str, changes: Callable[[Record], Changes]) -> None:
    """The record is read again under the lock, so that no other process's change is lost."""
    with home.lock("keys"):
        record = record_of(name)
        if record.damage:
            unlock(record)
        record.model_copy(update=changes(record)).write()


def _free_name(name: str) -> str:
    names = chain([name], (f"{name[:72]}-{number}" for number in count(2)))
    return next(free for free in names if not path_of(free).exists())


def _opened_or_unusable(record: Record) -> Key:
    try:
        return _opened(record)
    except UnavailableError as error:
        return UnusableKey.of(record, str(error))


def _opened(record: Record) -> Key:
    key = unlock(record) if record.damage else _unlocked(record.model_dump_json())
    if record.checksum and all(map(pinning.has_copy, record.entries.values())):
        return key
    return _completed(record, key)


def _completed(record: Record, key: Key) -> Key:
    """Give a record the checksum and pins that it lacks, as one of version 1 does."""
    pinned = key.pinned_where_at_hand()
    if missing := set(key.tokenizers) - set(pinned.pins):
        # Another key's file may have brought the same model's tokenizer.
        brought = {name: sha256 for other in records() for name, sha256 in other.pins.items()}
        borrowed = {name: brought[name] for name in missing if pinning.has_copy(brought.get(name))}
        pinned = replace(pinned, pins={**pinned.pins, **borrowed})

    def completed(now: Record) -> Changes:
        same = now.receipt == record.receipt
        return (
            {"checksum": checksum_of(key.secret), "pins": {**pinned.pins, **now.pins}}
            if same
            else {}
        )

    if record.checksum and pinned.pins == key.pins:
        return key
    with suppress(OSError, InputError):  # the key works all the same, and the next use tries again
        _amend(record.name, completed)
    return pinned


@lru_cache(maxsize=1024)
def _unlocked(stored: str) -> Key:
    """Cached by the record's content, so a daemon sees changes without asking the keyring again."""
    return unlock(Record.model_validate_json(stored))
