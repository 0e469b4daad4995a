import pytest

from rolebound.errors import WorkspaceError
from rolebound.ports import Change
from rolebound.testing.contracts import WorkspaceContract
from rolebound.workspaces import MemoryWorkspace


class TestContract(WorkspaceContract):
    def make_workspace(self, folder, files):
        return MemoryWorkspace(files)


def test_a_script_can_delete_a_file_and_commit_that():
    workspace = MemoryWorkspace({"a": "text", "b": b""})
    start = workspace.begin("run").snapshot
    workspace.remove("a")
    workspace.commit(["a"], "Drop a")
    assert workspace.diff(start.tree, workspace.snapshot().head_tree) == [Change("a", "deleted")]
    with pytest.raises(WorkspaceError, match="no file 'a'"):
        workspace.remove("a")


def test_a_handler_sees_the_checkout_that_its_command_runs_in():
    workspace = MemoryWorkspace({"sub/a": "old"})
    tree = workspace.snapshot().tree
    workspace.write("sub/a", "new")
    with workspace.checkout(tree) as copy:
        seen = workspace.checkout_at(f"{copy.folder}/sub")
        assert seen.files == {"sub/a": b"old"}
        seen.put("report.xml", "<ok/>")
        assert copy.take("*.xml", 100) == {f"{copy.folder}/report.xml": b"<ok/>"}
        with pytest.raises(WorkspaceError, match="outside"):
            seen.put("../elsewhere", b"")
    assert workspace.checkout_at(workspace.root).files == {"sub/a": b"new"}
    with pytest.raises(WorkspaceError, match="No checkout"):
        workspace.checkout_at(copy.folder)


def test_a_committed_file_that_is_excluded_is_no_change():
    workspace = MemoryWorkspace({"out/old": "1"})
    origin = workspace.begin("run", exclude=["/workspace/out"])
    workspace.write("out/old", "2")
    assert origin.dirty == ()
    assert workspace.snapshot() == origin.snapshot
