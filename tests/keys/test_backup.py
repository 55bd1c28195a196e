import json
import shutil
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.keys.seeded import named_key
from tests.support import MODEL, run_cli
from wiremark import InputError, Key
from wiremark.keys import signer, store
from wiremark.keys.files import backup

FILE, PASSPHRASE = Path("keys.backup"), "café horse staple"


@pytest.fixture
def saved(move_to):
    keys = [
        replace(named_key("mine"), added=datetime(2020, 1, 1, tzinfo=UTC), retired=True),
        Key.from_engine("school", "vllm", {"key": 2**60 + 1}, MODEL),
        named_key("signing", "signature"),
    ]
    for key in keys:
        store.add(key)
    backup.write(FILE, PASSPHRASE)
    return keys


def test_a_new_home_gets_the_keys_their_dates_and_the_identity(saved, move_to):
    identity = signer.own_signer()
    assert not any(key.secret.hex() in FILE.read_text() for key in saved)
    move_to("new")
    done = run_cli("keys", "restore", FILE, stdin="cafe\u0301 horse staple\n")
    assert done.returncode == 0, done.stderr
    assert store.load_all() == saved
    assert signer.seal("report", b"").signer == identity


def test_restoring_replaces_nothing(saved, move_to):
    move_to("used")
    own, identity = store.own_key(), signer.own_signer()
    restored = backup.restore(FILE, PASSPHRASE)
    assert (store.load("mine"), signer.own_signer()) == (own, identity)
    assert restored.identity_kept_out
    assert store.load("mine-2").secret == saved[0].secret
    again = backup.restore(FILE, PASSPHRASE, replace_identity=True)
    assert set(again.keys.values()) == {"already here"}
    assert signer.own_signer() != identity


def test_lost_secrets_come_back(saved, empty_home):
    shutil.rmtree(empty_home / "secrets")
    assert run_cli("keys", "restore", FILE, stdin=PASSPHRASE).stdout.count("restored") == 3
    assert store.load_all() == saved
    assert signer.seal("report", b"").fits("report", b"")


def test_a_wrong_passphrase_or_a_changed_file_restores_nothing(saved, move_to):
    move_to("new")
    with pytest.raises(InputError, match="passphrase is wrong"):
        backup.restore(FILE, "another phrase")
    fields = json.loads(FILE.read_text())
    for ciphertext in (fields["ciphertext"][:-2], "not hexadecimal"):
        FILE.write_text(json.dumps(fields | {"ciphertext": ciphertext}))
        with pytest.raises(InputError, match=r"changed|damaged"):
            backup.restore(FILE, PASSPHRASE)
    assert store.stored_keys() == []


def test_weak_passphrases_and_overwriting_are_refused(saved):
    with pytest.raises(InputError, match="at least 8"):
        backup.write(Path("other"), "short")
    with pytest.raises(InputError, match="already exists"):
        backup.write(FILE, PASSPHRASE)


def test_a_backed_up_key_is_removed_without_a_question():
    store.add(named_key("mine", number=1))
    assert run_cli("keys", "backup", stdin=PASSPHRASE).returncode == 0
    assert run_cli("keys", "remove", "mine", stdin="").returncode == 0
    assert len(list(Path().glob(f"*{backup.SUFFIX}"))) == 1
