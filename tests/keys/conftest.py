import json
from pathlib import Path

import pytest

from tests.support import MODEL
from wiremark.keys import store
from wiremark.models import hub, tokenizer


@pytest.fixture(autouse=True)
def move_to(empty_home, tmp_path, monkeypatch):
    """`move_to("school")` makes that home the current one. Files are written beside the homes."""
    monkeypatch.chdir(tmp_path)
    return lambda name: monkeypatch.setenv("WIREMARK_HOME", str(tmp_path / name))


@pytest.fixture
def restart(monkeypatch):
    """Forget the keys and tokenizers that this process has read, as a new process would."""

    def restart():
        store._unlocked.cache_clear()
        monkeypatch.setattr(tokenizer, "_by_model", {})
        monkeypatch.setattr(tokenizer, "_by_content", {})

    return restart


@pytest.fixture
def small_model(tmp_path):
    """`small_model("a")` writes a folder with a tiny tokenizer, which differs for each `word`."""

    def write(name, word=None):
        model = {"type": "BPE", "vocab": {"a": 0, "b": 1, word or f"<{name}>": 2}, "merges": []}
        (folder := tmp_path / name).mkdir(exist_ok=True)
        (folder / "tokenizer.json").write_text(json.dumps({"version": "1.0", "model": model}))
        return str(folder)

    return write


@pytest.fixture
def private_model(tmp_path):
    """A folder with the real model's tokenizer, which no hub can supply under that name."""
    (folder := tmp_path / "private").mkdir()
    Path(folder, "tokenizer.json").write_bytes(hub.fetch(MODEL, "tokenizer.json").read_bytes())
    return folder
