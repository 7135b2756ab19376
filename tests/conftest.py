"""Fixtures shared by every suite: the real binary, with a database of the test's own."""

import pytest
from harness import BUILD, Kerf


@pytest.fixture(scope="session")
def shared_cache():
    """Compiled kernels are filed by their content, so all tests and later runs can share them."""
    folder = BUILD / "test-cache"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture
def kerf(tmp_path, shared_cache):
    return Kerf(tmp_path, shared_cache)
