import os
import shutil
import socket
import sys

import pytest

from rolebound.errors import ExecutorError
from rolebound.executors import BubblewrapExecutor, SubprocessExecutor
from rolebound.ports import Command
from rolebound.workspaces import FolderWorkspace
from tests.executors.support import ProcessContract

pytestmark = pytest.mark.skipif(
    not shutil.which("bwrap") and os.environ.get("CI") != "true", reason="needs bubblewrap"
)


class TestContract(ProcessContract):
    def make_executor(self):
        return BubblewrapExecutor()


@pytest.fixture
def repo(tmp_path):
    for name in (
        *("beside/file", "repo/file", "repo/out/file", "repo/pair/file", "repo/.env"),
        *("repo/.rolebound/file", "repo/.git/rolebound/file", "repo/.git/HEAD"),
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{name}\n")
    return tmp_path / "repo"


def sh(cwd, line, executor=None, **fields):
    command = Command(argv=("sh", "-c", line), cwd=str(cwd), **fields)
    return (executor or BubblewrapExecutor()).run(command)


def test_it_has_no_network(repo):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = f"import socket; socket.create_connection({listener.getsockname()})"
        command = Command(argv=(sys.executable, "-c", connect), cwd=str(repo))
        assert SubprocessExecutor().run(command).exit_code == 0
        assert b"ConnectionRefusedError" in BubblewrapExecutor().run(command).stderr


def test_it_writes_only_where_it_may(repo):
    assert sh(repo, "echo new > out/file", writable=(str(repo / "out"),)).exit_code == 0
    assert b"Read-only" in sh(repo, "echo new > file", writable=("out",)).stderr
    assert (repo / "out/file").read_text() == "new\n"
    assert (repo / "file").read_text() == "repo/file\n"


def test_its_temporary_folder_is_its_own(repo):
    made = sh(repo, "mktemp")
    assert made.exit_code == 0
    assert not os.path.exists(made.stdout.strip())


def test_it_sees_only_what_it_is_shown(repo):
    beside, line = repo.parent / "beside", "cat ../beside/file"
    assert sh(repo, line).stdout == b""
    assert sh(repo, line, readable=(str(beside), "absent")).stdout == b"beside/file\n"
    assert sh(repo, line, BubblewrapExecutor(readable=beside)).stdout == b"beside/file\n"


def test_hidden_paths_and_the_journals_are_masked(repo):
    executor = BubblewrapExecutor(hidden=[repo / "pair", repo / ".env", repo / "absent"])
    fields = {"writable": (".",), "readable": ("pair/file",)}
    line = "cat file .env pair/file .rolebound/file .git/rolebound/file .git/HEAD"
    assert sh(repo, line, executor, **fields).stdout == b"repo/file\nrepo/.git/HEAD\n"
    assert sh(repo, "echo x > .rolebound/file", executor, **fields).exit_code != 0
    assert sh(repo / "out", "cat ../.git/rolebound/file", readable=("../.git",)).stdout == b""


def test_the_journals_are_masked_in_a_git_directory_of_any_name(repo):
    git = (repo / ".git").rename(repo / "module")
    assert sh(git, "cat HEAD rolebound/file").stdout == b"repo/.git/HEAD\n"


def test_a_path_spelt_through_a_link_works_and_is_masked_alike(repo):
    (link := repo.parent / "link").symlink_to("repo")
    line = f"cat {link}/file {link}/.env"
    assert sh(link, line, BubblewrapExecutor(hidden=[link / ".env"])).stdout == b"repo/file\n"


@pytest.mark.parametrize("in_place", [False, True])
def test_a_checkout_works_though_it_lies_in_masked_state(repo, in_place):
    workspace = FolderWorkspace(repo)
    with workspace.checkout(workspace.begin("run").snapshot.tree, in_place=in_place) as copy:
        line = f"cat file {repo}/.rolebound/file > {copy.exchange}/report"
        command = Command(argv=("sh", "-c", line), cwd=copy.folder, readable=(str(repo),))
        BubblewrapExecutor().run(copy.prepare(command, {}))
        assert list(copy.take(f"{copy.exchange}/*", 100).values()) == [b"repo/file\n"]


def test_this_python_works_with_its_packages(repo):
    outcome = sh(repo, "python3 -c 'import attrs, sqlite3, ssl, sys; print(sys.prefix)'")
    assert outcome.stdout.decode().strip() == sys.prefix


@pytest.mark.slow
@pytest.mark.skipif(
    not os.path.exists("/usr/bin/mvn") and os.environ.get("CI") != "true", reason="needs Maven"
)
def test_the_systems_java_and_maven_start_without_their_passwords(repo):
    (repo / "Random.java").write_text(
        "class Random { public static void main(String[] arguments) {"
        " System.out.print(new java.security.SecureRandom().nextInt(1)); } }"
    )
    assert sh(repo, "java Random.java").stdout == b"0"
    assert b"Apache Maven" in sh(repo, "mvn --version").stdout
    assert sh(repo, "ls -d /etc/maven/settings.xml /etc/java*/management").stdout == b""


def test_its_environment_is_clean(repo, monkeypatch):
    monkeypatch.setenv("ALLOWED", "1")
    lines = sh(repo, "env", BubblewrapExecutor(allow_env="ALLOWED")).stdout.decode().splitlines()
    assert {line.split("=")[0] for line in lines} - {"PWD", "SHLVL", "_"} == {
        *("ALLOWED", "HOME", "LANG", "PATH")
    }


def test_it_has_no_capabilities(repo):
    assert int(sh(repo, "grep CapEff /proc/self/status").stdout.split()[1], 16) == 0


def test_memory_and_time_are_limited(repo):
    small = BubblewrapExecutor(memory=64 << 20)
    assert b"MemoryError" in sh(repo, "python3 -c 'bytearray(100 << 20)'", small).stderr
    assert b"No space" in sh(repo, "head -c 70000000 /dev/zero > /tmp/large", small).stderr
    assert sh(repo, "sleep 60", BubblewrapExecutor(timeout=0.1), timeout=99).ended_by == "timeout"


OLD_BWRAP = """#!/bin/sh
test "$1" = --help && {{ {real} --help | grep -v -e --size; exit; }}
grep -qzx -e --size /proc/self/fd/$2 && {{ echo 'bwrap: Unknown option --size' >&2; exit 1; }}
exec {real} "$@"
"""


def test_a_bubblewrap_that_cannot_limit_a_folder_will_do(repo, tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text(OLD_BWRAP.format(real=shutil.which("bwrap")))
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    small = BubblewrapExecutor(memory=64 << 20)
    assert sh(repo, "cp file /tmp && cat /tmp/file", small).stdout == b"repo/file\n"
    assert b"MemoryError" in sh(repo, "python3 -c 'bytearray(100 << 20)'", small).stderr


def test_without_a_sandbox_nothing_runs(repo, tmp_path, monkeypatch):
    (tmp_path / "prlimit").symlink_to(shutil.which("prlimit"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ExecutorError, match="install bubblewrap"):
        sh(repo, ": > ran", writable=(".",))
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'no user namespaces' >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    with pytest.raises(ExecutorError, match="no user namespaces"):
        sh(repo, ": > ran", writable=(".",))
    assert not (repo / "ran").exists()
