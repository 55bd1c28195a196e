import pytest

from tests.released.frozen import copy_home
from tests.schemes.conftest import embedder  # noqa: F401


@pytest.fixture
def old_home(empty_home):
    return copy_home(empty_home)
