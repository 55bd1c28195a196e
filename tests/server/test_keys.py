"""The routes behind the Keys page."""

import json
import os
from pathlib import Path

import pytest

from tests.keys.seeded import named_key
from tests.server.daemons import Daemon
from wiremark.keys.files import key_file


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    downloads = tmp_path_factory.mktemp("Downloads")
    folders = {
        "XDG_DOWNLOAD_DIR": str(downloads),
        "XDG_CONFIG_HOME": str(downloads),
        "HOME": str(downloads),
    }
    with Daemon(tmp_path_factory.mktemp("keys"), **folders) as running:
        yield running
        assert "Unexpected" not in running.log


def test_no_reply_holds_key_material(daemon, tmp_path_factory):
    daemon.get("/v1/keys/identity", {"name": "Example School"})
    replies = [
        daemon.get("/v1/keys/new", {"name": "shared", "scheme": "kgw"}),
        daemon.get("/v1/keys/export", {"name": "shared"}),
    ]
    path = Path(replies[1]["path"])
    assert path.is_relative_to(tmp_path_factory.getbasetemp())
    replies += [daemon.get("/v1/keys/offer", path.read_bytes()), daemon.get("/v1/keys")]
    assert replies[2]["offer"]["holds"] == "whole key"
    assert replies[2]["offer"]["issuer"] == "Example School"
    assert key_file.read(path.read_bytes()).key.secret.hex() not in json.dumps(replies) + daemon.log


def test_an_offer_stores_nothing_until_it_is_accepted(daemon):
    offered = daemon.get("/v1/keys/offer", key_file.write(named_key("offered")))
    assert "offered" not in json.dumps(daemon.get("/v1/keys"))
    assert "offered" in json.dumps(daemon.get("/v1/keys/import", {"ticket": offered["ticket"]}))
    assert daemon.ask("/v1/keys/import", {"ticket": offered["ticket"]})[0] == 400


def test_the_only_copy_of_a_key_is_not_removed_lightly(daemon):
    daemon.get("/v1/keys/new", {"name": "only"})
    assert daemon.ask("/v1/keys/remove", {"name": "only"})[0] == 400
    left = daemon.get("/v1/keys/remove", {"name": "only", "even_if_only_copy": True})
    assert "only" not in [key["name"] for key in left["keys"]]


def test_a_damaged_key_is_named_and_the_others_still_work(daemon):
    daemon.get("/v1/keys/new", {"name": "spoilt"})
    (path,) = (one for one in daemon.home.glob("keys/*.json") if b"spoilt" in one.read_bytes())
    os.truncate(path, 100)
    problems = {key["name"]: key["problem"] for key in daemon.get("/v1/keys")["keys"]}
    assert [name for name, problem in problems.items() if problem] == ["spoilt"]
    assert daemon.get("/v1/status")["problems"] == [problems["spoilt"]]
    daemon.get("/v1/keys/remove", {"name": "spoilt", "even_if_only_copy": True})
    assert daemon.get("/v1/status")["problems"] == []


def test_sharing_keeps_another_keys_file_of_the_same_name(daemon):
    files = {}
    for _ in range(2):
        daemon.get("/v1/keys/new", {"name": "again"})
        exported = daemon.get("/v1/keys/export", {"name": "again"})
        files[exported["offer"]["fingerprint"]] = Path(exported["path"])
        daemon.get("/v1/keys/remove", {"name": "again", "even_if_only_copy": True})
    kept = [key_file.read(path.read_bytes()).key.fingerprint for path in files.values()]
    assert kept == list(files)


def test_bad_input_is_explained(daemon):
    for path, body, words in [
        ("offer", b"An essay.", "not a wiremark key file"),
        ("fetch", {"address": f"{daemon.url}/hello"}, "HTTPS only"),
        ("new", {"name": "../up"}, "cannot name"),
        ("retire", {"name": "absent"}, "no key named"),
    ]:
        status, answer = daemon.ask(f"/v1/keys/{path}", body)
        assert status == 400
        assert words in answer["error"]["message"]
