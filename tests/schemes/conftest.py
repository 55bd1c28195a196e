import pytest

from wiremark.models.embedder import install_embedder


@pytest.fixture(scope="session")
def embedder():
    """A check never downloads it."""
    install_embedder()
