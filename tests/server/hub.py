"""A stand-in for the model hub on loopback, which serves the small model's real files."""

import hashlib
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import MODEL
from wiremark.models import hub, library

# Not the assistant's id, which a check would send for by itself.
WRITER = "example/writer"
_DEFAULT_TOKENIZER = f"/{MODEL}/resolve/main/tokenizer.json"


class Hub(ThreadingHTTPServer):
    """It refuses connections until `come_online`. While `stalls`, weights stop half-way."""

    def __init__(self):
        library.install(MODEL)
        self.files = hub.fetch(MODEL, "model.safetensors").parent
        super().__init__(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self.server_bind()
        self.stalls, self.stalled = False, threading.Event()
        self.environment = {
            "HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "no_proxy": "127.0.0.1",
        }

    def come_online(self):
        self.server_activate()
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        path = self.server.files / self.path.rpartition("/")[2]
        offered = self.path.startswith(f"/{WRITER}/") or self.path == _DEFAULT_TOKENIZER
        found = offered and path.is_file()
        self.send_response(200 if found else 404)
        self.send_header("X-Repo-Commit", self.server.files.name)
        self.send_header("Content-Length", path.stat().st_size if found else 0)
        if found:
            self.send_header("ETag", f'"{hashlib.sha1(path.name.encode()).hexdigest()}"')
        else:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.end_headers()
        return path if found else None

    def do_GET(self):
        if not (path := self.do_HEAD()):
            return
        stalls = self.server.stalls and path.suffix == ".safetensors"
        with path.open("rb") as file, suppress(ConnectionError):
            self.connection.sendfile(file, count=path.stat().st_size // 2 if stalls else None)
            if stalls:
                self.server.stalled.set()
                self.rfile.read()

    def log_message(self, *_):
        pass
