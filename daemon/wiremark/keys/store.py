"""The user's keys: one file each in the data folder, with the secret kept in the vault."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from itertools import chain, count

from wiremark import home
from wiremark.errors import InputError, UnavailableError
from wiremark.keys import pinning, vault, well_known
from wiremark.keys.key import Key
from wiremark.keys.stored import OWN_KEY_NAME, StoredKey, checksum_of, path_of, read
from wiremark.keys.unlocking import UnusableKey, try_unlock, unlock


def stored_keys() -> list[StoredKey]:
    """Any damaged ones, then the oldest first. This never opens the keyring."""
    found = []
    for path in home.folder("keys").glob("*.json"):
        with suppress(FileNotFoundError):  # another process removed it just now
            found.append(read(path))
    return sorted(found, key=lambda stored: (not stored.damage, stored.added, stored.name))


def stored_key(name: str) -> StoredKey:
    try:
        return read(path_of(name))
    except FileNotFoundError:
        raise InputError(
            f"There is no key named {name!r}. `wiremark keys list` shows your keys."
        ) from None


def load(name: str) -> Key:
    return _opened(stored_key(name))


def load_all() -> list[Key]:
    """Every key. One that cannot be opened says why when it is used."""
    keys = [(stored, _opened_or_unusable(stored)) for stored in stored_keys()]
    # A key may also fail to open because it was removed just now.
    return [key for stored, key in keys if path_of(stored.name).exists()]


def problem_of(stored: StoredKey) -> str | None:
    """Why a key cannot be opened, if it cannot."""
    key = _opened_or_unusable(stored)
    return key.problem if isinstance(key, UnusableKey) else None


def own_key() -> Key:
    """The key that drafts by default: the user's oldest, made now if there is none."""
    with home.lock("keys"):
        own = (one for one in stored_keys() if one.origin == "own")
        usable = (one for one in own if not one.retired and not one.engine)
        stored = next(usable, None) or _add(Key.new(_free_name(OWN_KEY_NAME)), automatic=True)
    return _opened_or_unusable(stored)


def checking_keys(names: Sequence[str] = ()) -> list[Key]:
    """The keys named, or else all that a check tries by default."""
    if names:
        return [key for name in names for key in _named(name)]
    if not stored_keys():
        own_key()
    keys = load_all()
    # Where the hub is blocked, the automatic key never gets its tokenizer. It has marked nothing,
    # so it must not make every check under a school's key incomplete.
    unused = {stored.name for stored in stored_keys() if stored.automatic and not stored.pins}
    return [*([key for key in keys if key.name not in unused] or keys), *well_known.ready_keys()]


def add(key: Key) -> None:
    """Store a key, with those of its tokenizers that are on this computer."""
    with home.lock("keys"):
        _add(key)


def add_under_free_name(key: Key) -> Key:
    """Store a key, with a number after its name if that is taken."""
    with home.lock("keys"):
        _add(key := replace(key, name=_free_name(key.name)))
    return key


def merge(name: str, key: Key) -> None:
    """Give a stored key those tokenizers and alternative settings of `key` that it lacks."""
    with _amending(name) as stored:
        all_pins = pinning.merged(stored.all_pins, key.all_pins)
        others = [one for one in key.alternatives if one not in stored.alternatives]
        stored.write(
            tokenizers=tuple(all_pins),
            pins={model: sha256 for model, sha256 in all_pins.items() if sha256},
            alternatives=(*stored.alternatives, *others),
            backed_up=stored.backed_up and len(all_pins) == len(stored.all_pins),
        )


def retire(name: str, *, retired: bool = True) -> None:
    with _amending(name) as stored:
        stored.write(retired=retired)


def note_backed_up(name: str, saved: Key) -> None:
    """A backup is current only if it has every tokenizer that the key has."""
    with _amending(name) as stored:
        is_current = stored.backed_up or pinning.includes(saved.all_pins, stored.all_pins)
        stored.write(backed_up=is_current)


def update(stored: StoredKey, key: Key) -> tuple[str, bool]:
    """Merge in an intact copy of a key. Returns its name, and whether it had to be repaired."""
    broken = try_unlock(stored) is None
    name = repair(stored, key) if broken else stored.name
    merge(name, key)
    return name, broken


def repair(stored: StoredKey, key: Key) -> str:
    """Replace a damaged file or secret with `key`, an intact copy. Returns the key's name."""
    # The stored key may name tokenizers that came after the copy was made.
    known = stored.all_pins if set(stored.pins) <= set(stored.tokenizers) else stored.pins
    key = key.with_tokenizers(pinning.merged(known, key.all_pins))
    if not stored.damage:
        key = replace(key, added=stored.added, retired=stored.retired)
    with home.lock("keys"):
        receipt, name = vault.put(key.secret), stored.name
        if stored.nameless:
            path_of(name).unlink()
            name = _free_name(key.name)
        StoredKey.of(replace(key, name=name), receipt).write()
    if stored.receipt:
        with suppress(UnavailableError):  # the keyring that held it may be what was lost
            vault.delete(stored.receipt)
    return name


def set_aside(stored: StoredKey) -> None:
    """Take a damaged key out of use. Its file is kept, in case it can be repaired by hand."""
    with home.lock("keys"):
        path = path_of(stored.name)
        names = (path.with_suffix(f".damaged-{number}") for number in count(1))
        path.rename(next(free for free in names if not free.exists()))


def remove(name: str) -> None:
    with home.lock("keys"):
        stored, path = stored_key(name), path_of(name)
        # The file goes before the secret, so that a crash cannot leave a key without one.
        path.replace(removed := path.with_suffix(".removed"))
        try:
            if stored.receipt:
                vault.delete(stored.receipt)
        except UnavailableError:
            removed.replace(path)
            raise
        removed.unlink()
        if not any(other.damage for other in stored_keys()):
            in_use = {sha256 for other in stored_keys() for sha256 in other.pins.values()}
            for sha256 in set(stored.pins.values()) - in_use:
                pinning.discard(sha256)


def _named(name: str) -> list[Key]:
    """The user's key of that name, or else the well-known one."""
    published = [] if path_of(name).exists() else well_known.ready_keys(name)
    return published or [_opened_or_unusable(stored_key(name))]


def _add(key: Key, *, automatic: bool = False) -> StoredKey:
    if path_of(key.name).exists():
        raise InputError(f"There is already a key named {key.name!r}. Choose another name.")
    # The secret goes first: a crash between the two writes must not leave a key without one.
    stored = StoredKey.of(key.pinned_offline(), vault.put(key.secret))
    stored = stored.model_copy(update={"automatic": automatic})
    stored.write()
    return stored


@contextmanager
def _amending(name: str) -> Iterator[StoredKey]:
    """The file is read again under the lock, so that no other process's change is lost."""
    with home.lock("keys"):
        stored = stored_key(name)
        if stored.damage:
            unlock(stored)
        yield stored


def _free_name(name: str) -> str:
    names = chain([name], (f"{name[:72]}-{number}" for number in count(2)))
    return next(free for free in names if not path_of(free).exists())


def _opened_or_unusable(stored: StoredKey) -> Key:
    try:
        return _opened(stored)
    except UnavailableError as error:
        fields, fingerprint = stored.public_fields, stored.fingerprint
        return UnusableKey(**fields, secret=b"", problem=str(error), stored_fingerprint=fingerprint)


def _opened(stored: StoredKey) -> Key:
    key = unlock(stored) if stored.damage else _unlocked(stored.model_dump_json())
    if stored.checksum and all(map(pinning.has_copy, stored.all_pins.values())):
        return key
    return _completed(stored, key)


def _completed(stored: StoredKey, key: Key) -> Key:
    """Add the checksum and any pins that a stored key lacks. Version 1 had neither."""
    pinned = key.pinned_offline()
    if missing := set(key.tokenizers) - set(pinned.pins):
        # Another key's file may have brought the same model's tokenizer.
        brought = {name: sha256 for other in stored_keys() for name, sha256 in other.pins.items()}
        borrowed = {name: brought[name] for name in missing if pinning.has_copy(brought.get(name))}
        pinned = replace(pinned, pins={**pinned.pins, **borrowed})
    if stored.checksum and pinned.pins == key.pins:
        return key
    # If this fails, the key works all the same, and the next use tries again.
    with suppress(OSError, InputError), _amending(stored.name) as now:
        if now.receipt == stored.receipt:  # otherwise another process has replaced the key
            now.write(checksum=checksum_of(key.secret), pins={**pinned.pins, **now.pins})
    return pinned


@lru_cache(maxsize=1024)
def _unlocked(content: str) -> Key:
    """Cached by the file's content, so a daemon sees changes without asking the keyring again."""
    return unlock(StoredKey.model_validate_json(content))
