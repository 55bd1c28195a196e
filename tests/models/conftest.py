import pytest

from tests.models.tiny import write_model


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WIREMARK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "models"


@pytest.fixture
def tiny(empty_cache, tmp_path):
    """The folder of a small model that has not been exported yet."""
    return write_model(tmp_path / "tiny")
