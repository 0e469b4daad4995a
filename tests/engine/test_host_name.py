"""What a process left behind is recovered after its machine is renamed, and by no other machine."""

import ctypes
import os
import platform
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest

from rolebound import Run, _host_name, roles
from rolebound._engine.processes import is_alive, this_process
from tests.support.repos import make_repo

BRIEF = {"id": "F1", "goal": "Price.", "scope": ["price"], "checks": []}
UNDER_ANOTHER_NAME = "import platform; platform.node = lambda: 'cafe.local'\n"
DIE_HOLDING_THE_INDEX = """
import os, sys
from rolebound.workspaces import GitWorkspace
from rolebound.workspaces.git._locks import users_index

with users_index(GitWorkspace(sys.argv[1])._repository):
    os._exit(0)
"""


def before_the_renaming(code, *arguments):
    command = [sys.executable, "-c", UNDER_ANOTHER_NAME + code, *arguments]
    return subprocess.check_output(command, text=True).strip()


def test_a_process_is_seen_to_have_died_on_this_machine_alone():
    name = before_the_renaming("import rolebound._engine.processes as p; print(p.this_process())")
    assert name.startswith("cafe.local@")
    assert is_alive(name) is False
    assert is_alive(re.sub(r"@\w+", "@another", name)) is None
    assert is_alive(re.sub(r"@\w+", "", name)) is None


def test_a_live_process_is_known_by_either_part(monkeypatch):
    name = this_process()
    assert is_alive(re.sub(r"@\w+", "", name))
    monkeypatch.setattr(platform, "node", lambda: "renamed")
    assert is_alive(name)


@pytest.mark.parametrize(
    ("holder", "is_dropped"), [(None, True), (platform.node(), True), ("other@machine", False)]
)
def test_a_stale_lock_on_the_index_is_dropped_if_it_is_this_machines(tmp_path, holder, is_dropped):
    repo = make_repo(tmp_path / "repo", {"price": "old"})
    lock = repo / ".git/index.lock"
    with Run.start(roles.mission_worker, BRIEF, repo=repo) as run:
        if holder:
            lock.symlink_to(f"held-by-rolebound-on-{holder}")
        else:
            before_the_renaming(DIE_HOLDING_THE_INDEX, repo)
        assert os.path.lexists(lock)
        (repo / "price").write_text("new")
        assert run.call("commit", {"message": "New"}).ok == is_dropped
        lock.unlink(missing_ok=True)


def test_macos_is_known_by_its_hardware(monkeypatch):
    def id_of(hardware, status=0):
        def gethostuuid(uuid, timeout):
            uuid.raw = hardware
            return status

        monkeypatch.setattr(ctypes, "CDLL", lambda _: SimpleNamespace(gethostuuid=gethostuuid))
        return _host_name._host_id.__wrapped__()

    monkeypatch.setattr(_host_name, "sys", SimpleNamespace(platform="darwin"))
    assert id_of(b"a" * 16) == id_of(b"a" * 16) != id_of(b"b" * 16)
    assert id_of(b"a" * 16, status=-1) == ""
