import pytest


@pytest.fixture(autouse=True, scope="session")
def _own_state_folder(tmp_path_factory):
    """What `rolebound start` notes for the user stays out of the real home."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True, scope="session")
def _plain_subprocesses():
    """The projects that tests make have none of our pytest plugins, which take a second to load.

    Nor do they keep bytecode, which would hide an edit made within the same second.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        patch.setenv("PYTHONDONTWRITEBYTECODE", "1")
        yield


@pytest.fixture(autouse=True)
def _no_background_jobs(request, monkeypatch):
    """Whether a job had begun would depend on how slow the machine is."""
    if "background_jobs" not in request.fixturenames:
        monkeypatch.setattr("rolebound._work.background.Background.start", lambda self, job: None)
