import pytest

from tests.agents.clients import CLIENTS
from tests.agents.sandbox import Sandbox


@pytest.fixture(params=CLIENTS)
def client(request, tmp_path):
    return CLIENTS[request.param](Sandbox(tmp_path))
