"""Where secrets end up: with no keyring, and with a real gnome-keyring on a bus of its own."""

import base64
import os
import stat
import subprocess
import sys

import pytest

from tests.keys.seeded import named_key
from tests.tools import require
from wiremark import UnavailableError
from wiremark.keys import store, vault

WITH_A_KEYRING = """
import base64, sys
import keyring, secretstorage
from wiremark import Key, UnavailableError, home
from wiremark.keys import store, vault

def refused(action):
    try:
        action()
    except UnavailableError as error:
        return "locked" in str(error)

collection = secretstorage.get_default_collection(secretstorage.dbus_init())
store.add(key := Key.new("kept"))
store.add(Key.new("dropped"))
receipt = store.stored_key("kept").receipt
assert receipt.place == "keyring"
assert base64.b64decode(keyring.get_password("wiremark", receipt.id)) == key.secret
assert store.load("kept") == key
files = b"".join(path.read_bytes() for path in home.folder().rglob("*") if path.is_file())
assert base64.b64encode(key.secret) not in files and key.secret.hex().encode() not in files

store.remove("dropped")
assert len(list(collection.search_items({"service": "wiremark"}))) == 1

collection.lock()
assert refused(lambda: vault.get(receipt))
assert refused(lambda: store.add(Key.new("late"))), "a locked keyring must not mean files"
assert refused(lambda: store.remove("kept"))
assert [stored.name for stored in store.stored_keys()] == ["kept"]
assert not list(home.folder("secrets").iterdir())
print("all shown")
"""

SESSION = """
printf test | gnome-keyring-daemon --foreground --unlock --components=secrets & keyring=$!
until dbus-send --session --print-reply --dest=org.freedesktop.DBus / \
    org.freedesktop.DBus.GetNameOwner string:org.freedesktop.secrets >/dev/null 2>&1
do sleep 0.05; done
"$@"
kill $keyring
"""


def test_a_real_keyring_holds_the_secret_and_no_file_does(tmp_path, empty_home):
    require("a keyring")
    (account := tmp_path / "account").mkdir(mode=0o700)
    # Nothing of the desktop's is passed on, so its own keyring is out of reach.
    environment = {name: os.environ[name] for name in ("PATH", "WIREMARK_HOME", "WIREMARK_CACHE")}
    done = subprocess.run(
        ["dbus-run-session", "--", "sh", "-c", SESSION, "sh", sys.executable, "-c", WITH_A_KEYRING],
        env={**environment, "HOME": str(account), "XDG_RUNTIME_DIR": str(account)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert "all shown" in done.stdout, done.stderr


def test_with_no_keyring_secrets_go_to_private_files_and_the_user_is_told_once(empty_home, caplog):
    keys = [named_key("first"), named_key("second")]
    for key in keys:
        store.add(key)
    assert store.load_all() == keys
    assert caplog.text.count("no keyring") == 1
    for path in [empty_home, *empty_home.glob("secrets/*")]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
    shown = caplog.text + repr(keys) + repr(keys[0].mark) + repr(store.stored_keys())
    for spelling in (keys[0].secret.hex(), base64.b64encode(keys[0].secret).decode()):
        assert spelling[:16] not in shown
    assert repr(keys[0].secret[:8])[2:-1] not in shown


def test_a_removed_secret_is_gone(empty_home):
    receipt = vault.put(b"secret")
    vault.delete(receipt)
    assert not list(empty_home.glob("secrets/*"))
    with pytest.raises(UnavailableError, match="Restore a backup"):
        vault.get(receipt)
