"""Fixtures shared by every suite: the real binary, with a database of the test's own."""

import pytest
from harness import Kerf


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def kerf(tmp_path, shared_cache):
    return Kerf(tmp_path, shared_cache)
