import os

import platformdirs
import pytest
from hypothesis import settings

from wiremark.detect.assistant.default_assistant import DEFAULT_ASSISTANT
from wiremark.models import library

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50)
settings.load_profile("seeded")

# Tests that move HOME must still find the models, which are slow to fetch and export.
os.environ.setdefault("WIREMARK_CACHE", platformdirs.user_cache_dir("wiremark", False))
os.environ.setdefault("HF_HOME", os.path.expanduser("~/.cache/huggingface"))  # noqa: PTH111
# No test may touch the keyring of whoever runs it.
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"


@pytest.fixture(scope="session", autouse=True)
def session_home(tmp_path_factory):
    """Keeps fixtures of wider scope than a test out of the user's own data folder."""
    os.environ["WIREMARK_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture
def empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("WIREMARK_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session", autouse=True)
def assistant_at_hand():
    """On a bare machine, a verdict would otherwise depend on whether its download had ended."""
    library.install(DEFAULT_ASSISTANT)
