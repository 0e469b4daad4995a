import pytest

from tests.assistant.support import Session, make


@pytest.fixture
def project(tmp_path):
    return make(tmp_path / "shop")


@pytest.fixture
def agent(project):
    return Session(project)
