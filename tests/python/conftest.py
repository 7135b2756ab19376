"""The package as `make python` installed it. Here the fixture `command` runs the kerf binary."""

import sys

import pytest
from harness import BUILD, Kerf
from small_spaces import share_environment

sys.path.insert(0, str(BUILD / "site"))


@pytest.fixture(autouse=True)
def command(tmp_path, shared_cache, monkeypatch):
    own = Kerf(tmp_path, shared_cache, BUILD / "kerf")
    share_environment(own, monkeypatch)
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "site"))
    return own
