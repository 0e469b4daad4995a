import os
import subprocess
import sys

import pytest

from tests.agents.clients import CLIENTS
from tests.agents.sandbox import Sandbox


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session")
def _bytecode():
    """The sandbox cannot write any, and starts Python for every event."""
    modules = "pytest, rolebound.cli._assistant.respond, rolebound.cli.hook, rolebound.hosts.mcp"
    modules += ", rolebound.cli._dispatch, rolebound.cli._quick.answer"
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    subprocess.run([sys.executable, "-c", f"import {modules}"], env=env, check=True)


@pytest.fixture(params=CLIENTS)
def client(request, tmp_path, cache, _bytecode):
    return CLIENTS[request.param](Sandbox(tmp_path, cache))
