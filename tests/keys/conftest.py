import pytest


@pytest.fixture(autouse=True)
def move_to(empty_home, tmp_path, monkeypatch):
    """`move_to("school")` makes that home the current one. Files are written beside the homes."""
    monkeypatch.chdir(tmp_path)
    return lambda name: monkeypatch.setenv("WIREMARK_HOME", str(tmp_path / name))
