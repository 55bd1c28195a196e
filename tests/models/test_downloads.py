"""A download that fails names its cause, on networks such as schools have."""

import errno
import os
import select
import socket
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest
from huggingface_hub import constants

from tests.server.daemons import wait_until
from tests.server.hub import WRITER, Hub
from wiremark import UnavailableError
from wiremark.desktop import health
from wiremark.detect.assistant import default_assistant as assistant
from wiremark.keys.files.download import download
from wiremark.models import hub


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A hub behind HTTPS, not yet online, whose certificate this computer trusts."""
    with Hub(certificate := tmp_path / "hub.pem") as server:
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        settings = {"SSL_CERT_FILE": certificate, "HF_ENDPOINT": server.url}
        for name, value in {**settings, "HF_HUB_CACHE": tmp_path / "hub"}.items():
            monkeypatch.setenv(name, str(value))
        # The library read its environment when it was imported.
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        huggingface_hub.close_session()
        yield server
        huggingface_hub.close_session()


@pytest.fixture(params=["hub", "key file"])
def fetch(request, served):
    if request.param == "hub":
        return lambda: hub.fetch(WRITER, "config.json").read_bytes()
    return lambda: download(f"{served.url}/{WRITER}/resolve/main/config.json", 10_000)


class Tunnel(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.asked.append(self.path)
        self.send_response(self.server.status)
        self.end_headers()
        if self.server.status != 200:
            return
        with closing(socket.create_connection(self.server.hub)) as far:
            other_end = {far: self.connection, self.connection: far}
            while data := (ready := select.select(other_end, [], [])[0][0]).recv(65_536):
                other_end[ready].sendall(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def proxy(served, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Tunnel) as server:
        server.hub, server.status, server.asked = served.server_address, 200, []
        monkeypatch.setenv("HTTPS_PROXY", f"http://user:password@127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_no_network_is_named_and_the_next_try_works(served, fetch):
    with pytest.raises(UnavailableError, match="offline"):
        fetch()
    served.come_online()
    assert b"vocab_size" in fetch()


def test_an_inspecting_network_is_named(served, fetch, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    served.come_online()
    with pytest.raises(UnavailableError, match=r"certificate.*not trusted.*SSL_CERT_FILE"):
        fetch()


def test_a_proxy_is_used_and_its_refusal_is_named(served, fetch, proxy):
    served.come_online()
    proxy.status = 407
    with pytest.raises(UnavailableError, match=r"proxy refused.*407") as refusal:
        fetch()
    assert "password" not in str(refusal.value)
    proxy.status, proxy.asked = 200, []
    assert b"vocab_size" in fetch()
    assert set(proxy.asked) == {f"127.0.0.1:{served.server_port}"}


def test_a_proxy_that_is_not_there_is_named(served, fetch, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{served.server_port}")
    with pytest.raises(UnavailableError, match="through the proxy"):
        fetch()


@pytest.mark.parametrize(
    ("status", "headers", "named"),
    [
        (401, {"X-Error-Code": "GatedRepo"}, "gated"),
        (401, {"X-Error-Code": "RepoNotFound"}, "no public model"),
        (403, {}, "filter on this network"),
        (200, {"Content-Type": "text/html"}, "sign-in page"),
        (503, {}, "Try again later"),
    ],
)
def test_each_refusal_has_its_own_words(served, status, headers, named):
    served.refusal = status, headers
    served.come_online()
    with pytest.raises(UnavailableError, match=named):
        hub.fetch(WRITER, "config.json")


def test_a_full_disk_is_named(served):
    def write_to_a_full_disk(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    served.come_online()
    with pytest.raises(UnavailableError, match="No space left"):
        hub.fetch(WRITER, "config.json", write_to_a_full_disk)


def test_the_assistants_failed_download_is_told_and_tried_again(served, empty_cache):
    served.refusal = 403, {}
    served.come_online()
    assert (assistant.default_assistant(), assistant.download_failure()) == (None, None)
    wait_until(assistant.download_failure)
    with pytest.raises(UnavailableError, match="refused with 403"):
        health._assistant()

    tried = assistant._attempt().stat().st_mtime
    assistant.default_assistant()
    assert assistant._attempt().stat().st_mtime == tried

    served.refusal = 401, {"X-Error-Code": "GatedRepo"}
    os.utime(assistant._attempt(), (0, tried - assistant.RETRY_SECONDS - 1))
    assistant.default_assistant()
    wait_until(lambda: "gated" in assistant.download_failure())


def test_the_hubs_telemetry_is_off_during_a_download_and_only_then(served, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
    served.come_online()
    seen = set()
    hub.fetch(WRITER, "config.json", lambda _: seen.add(constants.HF_HUB_DISABLE_TELEMETRY))
    assert (seen, constants.HF_HUB_DISABLE_TELEMETRY) == ({True}, False)
