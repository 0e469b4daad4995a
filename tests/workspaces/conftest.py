import os

import pytest

from tests.support.git import Repo


@pytest.fixture
def home(tmp_path_factory, monkeypatch):
    """An empty home and temporary folder, so that no test depends on this machine's git."""
    folder = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_", "EMAIL"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture
def repo(tmp_path, home):
    return Repo(tmp_path / "repo")
