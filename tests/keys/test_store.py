import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.keys.seeded import named_key
from tests.support import MODEL, STORY, run_cli
from wiremark import Drafter, InputError, Key
from wiremark.keys import store, vault


def names():
    return [stored.name for stored in store.stored_keys()]


def test_two_homes_never_share_keys(move_to):
    first = store.own_key()
    move_to("other")
    assert names() == []
    assert store.own_key().secret != first.secret


def test_first_runs_at_once_make_one_key():
    with ThreadPoolExecutor(4) as pool:
        keys = list(pool.map(lambda _: store.own_key(), range(4)))
    assert len({key.secret for key in keys}) == len(names()) == 1


def test_a_name_is_never_overwritten_whatever_its_case():
    store.add(key := named_key("Year 9"))
    with pytest.raises(InputError, match="already a key"):
        store.add(named_key("year 9"))
    assert store.load("YEAR 9") == key


@pytest.mark.parametrize("name", ["", "../up", "a/b", "-flag", "two\nlines", "x" * 81])
def test_unsafe_names_are_refused(name):
    with pytest.raises(InputError, match="cannot name a key"):
        Key.new(name)


def test_a_failed_write_leaves_the_key_as_it_was(monkeypatch):
    store.add(key := named_key("mine"))

    def disk_full(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError):
        store.retire("mine")
    with pytest.raises(OSError):
        store.add(named_key("other"))
    assert store.load_all() == [key]


def test_a_key_removed_during_a_check_is_simply_left_out(monkeypatch):
    for name in ("first", "second"):
        store.add(named_key(name))
    get = vault.get

    def remove_then_get(receipt):
        if "second" in names():
            store.remove("second")
        return get(receipt)

    monkeypatch.setattr(vault, "get", remove_then_get)
    assert [key.name for key in store.load_all()] == ["first"]


def test_a_retired_key_checks_but_does_not_draft():
    old = store.own_key()
    assert run_cli("keys", "retire", old.name).returncode == 0
    assert store.own_key().secret != old.secret
    assert old.secret in [key.secret for key in store.load_all()]
    with pytest.raises(InputError, match="retired"):
        Drafter(MODEL).draft(STORY, key=store.load(old.name), max_tokens=1)


def test_removing_the_only_copy_of_a_key_asks_first():
    store.add(named_key("first"))
    store.add(named_key("second"))
    unanswered = run_cli("keys", "remove", "first", stdin="")
    assert (unanswered.returncode, len(names())) == (2, 2)
    assert "--yes" in unanswered.stderr
    run_cli("keys", "remove", "first", stdin="y\n")
    run_cli("keys", "remove", "second", "--yes", stdin="")
    assert names() == []
