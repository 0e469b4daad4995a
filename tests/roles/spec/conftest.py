import pytest

from tests.roles.spec.support import Meddlers, Story


@pytest.fixture(autouse=True)
def _no_waiting_for_the_disk(monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)


@pytest.fixture
def people(tmp_path):
    (tmp_path / "study").mkdir()
    return Meddlers(tmp_path / "study")


@pytest.fixture
def start(people):
    """Specify the step, with any edits that the test has given the people, and start a run."""
    return lambda threshold=1, **brief: Story(people, people.specify(threshold), **brief)


@pytest.fixture
def story(start):
    return start()
