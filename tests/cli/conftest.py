import pytest

from tests.cli.support import START, Project


@pytest.fixture
def project(tmp_path):
    return Project.make(tmp_path / "shop")


@pytest.fixture
def started(project):
    project.ok(*START)
    return project
