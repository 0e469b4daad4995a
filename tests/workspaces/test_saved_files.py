"""Single files kept for a run, and taking a run's saved work elsewhere."""

import io
import subprocess
import tarfile

import pytest

from rolebound.workspaces import FolderWorkspace, GitWorkspace, MemoryWorkspace


def sh(folder, script):
    done = subprocess.run(["sh", "-ec", script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.fixture
def project(tmp_path):
    sh(
        tmp_path,
        "git init -qb main project; cd project; git config user.name A; git config user.email a@b;"
        "echo one > a.txt; git add .; git commit -qm Start",
    )
    return tmp_path / "project"


@pytest.mark.parametrize("kind", [GitWorkspace, FolderWorkspace])
def test_a_file_outside_the_work_tree_comes_back_with_its_mode(kind, project, tmp_path):
    workspace, notes = kind(project), tmp_path / "my notes.md"
    workspace.begin("run")
    saved = workspace.save_file(str(notes), b"Mine\r\n\xff", 0o100640, "replaced")
    assert workspace.save_file(str(notes), b"Mine\r\n\xff", 0o100640, "replaced") == saved
    assert workspace.only_copies("run") == [str(notes)]
    sh(tmp_path, saved.recover)
    assert (notes.read_bytes(), notes.stat().st_mode) == (b"Mine\r\n\xff", 0o100640)
    assert workspace.only_copies("run") == []


def test_a_file_is_kept_in_memory():
    workspace = MemoryWorkspace()
    saved = workspace.save_file("/out/handoff.md", b"Mine", 0o600, "replaced")
    assert workspace.read(saved.tree, ["/out/handoff.md"]) == {"/out/handoff.md": b"Mine"}


@pytest.mark.parametrize("unpushed", [False, True])
def test_a_clone_can_fetch_the_exported_work(project, tmp_path, unpushed):
    sh(tmp_path, "git clone -q project clone")
    if unpushed:
        sh(project, "git remote add origin ../clone; git fetch -q")
        sh(project, "echo two > a.txt; git commit -qam Unpushed")
    workspace = GitWorkspace(project)
    assert workspace.export_saved("run") is None
    workspace.begin("run")
    assert (workspace.export_saved("run") is None) != unpushed
    workspace.write("new.txt", b"work")
    (project / "new.txt").chmod(0o600)
    saved = workspace.save(workspace.snapshot().tree, "work")
    (tmp_path / "saved.bundle").write_bytes(workspace.export_saved("run"))
    sh(tmp_path / "clone", "git fetch -q ../saved.bundle 'refs/rolebound/*:refs/rolebound/*'")
    assert sh(tmp_path / "clone", f"git show {saved.ref}:new.txt") == "work"
    assert sh(tmp_path / "clone", f"git show {saved.ref}.modes").startswith("600")


def test_a_folder_exports_its_saved_files(project):
    workspace = FolderWorkspace(project)
    workspace.begin("run")
    assert workspace.export_saved("run") is None
    workspace.write("new.txt", b"work")
    workspace.save(workspace.snapshot().tree, "work")
    with tarfile.open(fileobj=io.BytesIO(workspace.export_saved("run"))) as tar:
        assert [tar.extractfile(m).read() for m in tar if m.isfile()] == [b"work"]


def test_history_stops_at_the_head_that_is_asked_for(project):
    workspace = GitWorkspace(project)
    origin = workspace.begin("run")
    judged = sh(project, "git commit -q --allow-empty -m Judged; git rev-parse HEAD")
    sh(project, "git commit -q --allow-empty --amend -m Later")
    assert [commit.message for commit in workspace.lineage(origin, judged).commits] == ["Judged"]


@pytest.mark.parametrize("kind", [GitWorkspace, FolderWorkspace])
def test_a_private_folder_comes_back_private(kind, project):
    sh(project, "mkdir -p open/private/inner; echo key > open/private/inner/key")
    sh(project, "chmod 755 open; chmod 700 open/private; chmod 750 open/private/inner")
    workspace = kind(project)
    origin = workspace.begin("run")

    def modes():
        return sh(project, "stat -c %a open/private open/private/inner").split()

    for wipe in ("rm -r open", "rm -r open; mkdir -p open/private"):
        sh(project, wipe)
        workspace.restore(origin.snapshot.tree, ["open/private/inner/key"])
        assert modes() == ["700", "750"]
    if kind is GitWorkspace:
        sh(project, f"rm -r open; {origin.saved.recover}")
        assert modes() == ["700", "750"]
