import pytest

END_TO_END = (
    "tests/agents/test_dialects.py",
    "tests/assistant/",
    "tests/cli/test_init.py",
    "tests/cli/test_moved_projects.py",
    "tests/cli/test_quick_path.py",
    "tests/cli/test_recovery.py",
    "tests/hosts/test_hooks.py",
    "tests/release/test_stored_runs.py",
    "tests/testproof/test_following_advice.py",
)
"""These start so many processes that they would double the time of the quick tests."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(END_TO_END) and not item.get_closest_marker("slow"):
            item.add_marker("slow")
            item.add_marker("end_to_end")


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
