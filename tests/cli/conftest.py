import pytest

from tests.cli.support import START, Project


@pytest.fixture(autouse=True)
def _outside_github_actions(monkeypatch):
    """Or `verify` would annotate the job that runs these tests."""
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)


@pytest.fixture
def project(tmp_path):
    return Project.make(tmp_path / "shop")


@pytest.fixture
def started(project):
    project.ok(*START)
    return project
