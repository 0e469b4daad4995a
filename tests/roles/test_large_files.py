"""No file of a user's is read whole unless it is small, and no pipe is waited for."""

import os
import subprocess
import sys
from hashlib import sha256

import pytest

from rolebound import BriefError, Run, roles, verify
from rolebound._disk import file_digest, read_limited
from rolebound.workspaces import MemoryWorkspace
from tests.roles.mission.test_reader import lay_out
from tests.support.builder import make_vault

MEMORY = 300 << 20
START = f"""
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, ({MEMORY}, {MEMORY}))
from rolebound import Run, roles
from rolebound.workspaces import MemoryWorkspace

role = getattr(roles, sys.argv[1])
brief = role.read_brief(sys.argv[2], scope=["src"], checks=[])
print(next(iter(Run.start(role, brief, workspace=MemoryWorkspace()).events)).brief)
"""


def sparse(path, size=3 << 30):
    with path.open("wb") as file:
        file.truncate(size)


def endless(path):
    path.symlink_to("/dev/zero")


def laid_out(role, folder):
    return make_vault(folder) if role == "builder" else lay_out(folder)


@pytest.mark.parametrize(("role", "within"), [("builder", "."), ("mission_worker", "plan")])
def test_a_file_larger_than_memory_is_fingerprinted_and_a_pipe_passed_over(tmp_path, role, within):
    source = laid_out(role, tmp_path)
    sparse(tmp_path / within / "demo.mp4", MEMORY + 1)
    os.mkfifo(tmp_path / within / "pipe")
    command = [sys.executable, "-c", START, role, source]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "demo.mp4" in done.stdout, done.stderr


SPOILT = pytest.mark.parametrize(
    ("make", "why"),
    [(sparse, r"over the limit of \d+ MiB"), (os.mkfifo, "not a regular"), (endless, "not a reg")],
)


@SPOILT
@pytest.mark.parametrize(
    ("role", "name"),
    [
        *(("builder", name) for name in ("PLAN.md", "R-LOOP.md", "QA.md", "run-state.json")),
        ("mission_worker", "mission.json"),
        ("mission_worker", "plan/objective.md"),
        ("mission_worker", "skills/worker/SKILL.md"),
        ("mission_worker", "runs/1-worker-F2/run-ownership.json"),
    ],
)
def test_a_file_that_must_be_parsed_is_refused_by_name(tmp_path, role, name, make, why):
    source, role = laid_out(role, tmp_path), getattr(roles, role)
    (tmp_path / name).unlink(missing_ok=True)
    make(tmp_path / name)
    with pytest.raises(BriefError, match=f"{name} cannot be read: .* is {why}"):
        Run.start(role, role.read_brief(source, scope=[], checks=[]), workspace=MemoryWorkspace())


@SPOILT
def test_verify_refuses_such_a_handoff(tmp_path, make, why):
    make(tmp_path / "handoff.json")
    with pytest.raises(BriefError, match=rf"handoff\.json is {why}"):
        verify(tmp_path, base="HEAD", checks=[], handoff=tmp_path)


def test_a_pipe_is_read_where_it_is_allowed():
    reader, writer = os.pipe()
    os.write(writer, b"{}")
    os.close(writer)
    with open(reader):
        assert read_limited(f"/dev/fd/{reader}", 2, allow_pipe=True) == b"{}"


def test_a_digest_follows_the_content(tmp_path):
    for content in (b"a" * 600_000, b"b" * 600_000):
        (tmp_path / "file").write_bytes(content)
        assert file_digest(tmp_path / "file") == sha256(content).hexdigest()
