"""What every workspace promises."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pytest

from rolebound.errors import WorkspaceError
from rolebound.ports import Change, Command, Origin, Workspace

_FILES = {
    "a.txt": b"one\n",
    "bin/data": bytes(range(256)),
    "docs/größe [1].txt": b"two\r\n",
    "empty": b"",
}


def _content(workspace: Workspace, tree: str | None = None) -> dict[str, bytes]:
    tree = tree or workspace.snapshot().tree
    return dict(workspace.read(tree, workspace.files(tree)))


class WorkspaceContract:
    """Inherit from this in a class named `Test...`, and supply `make_workspace`."""

    has_history = True
    """Whether the workspace has commits."""

    def make_workspace(self, folder: Path, files: Mapping[str, bytes]) -> Workspace:
        """Make the workspace to test.

        Args:
            folder: An empty folder, to be used if need be.
            files: The content of each file, by its path.

        Returns:
            A workspace that holds these files, committed if it has history.
        """
        raise NotImplementedError

    def reopen(self, workspace: Workspace) -> Workspace:
        """Open a workspace again. Override this if another process can.

        Args:
            workspace: One that `make_workspace` gave.

        Returns:
            The same workspace as another process would see it.
        """
        return workspace

    @pytest.fixture
    def workspace(self, tmp_path: Path) -> Workspace:
        return self.make_workspace(tmp_path, _FILES)

    @pytest.fixture
    def origin(self, workspace: Workspace) -> Iterator[Origin]:
        workspace.claim("run")
        yield workspace.begin("run", exclude=["out"])
        workspace.forget("run")

    @pytest.fixture
    def start(self, origin: Origin) -> str:
        return origin.snapshot.tree

    def test_a_clean_start_is_its_files(self, workspace: Workspace, origin: Origin) -> None:
        assert (origin.dirty, origin.saved) == ((), None)
        assert origin.snapshot.tree == origin.snapshot.head_tree
        assert (origin.snapshot.head is not None) == self.has_history
        assert workspace.snapshot() == origin.snapshot
        assert workspace.linked() == origin.linked
        assert _content(workspace) == _FILES

    def test_a_path_is_found_however_it_is_spelt(self, workspace: Workspace) -> None:
        for path in ("bin/new", "./bin//new", "docs/../bin/new", f"{workspace.root}/bin/new"):
            assert workspace.locate(path) == "bin/new"
        assert workspace.locate(f"{workspace.root}-not/a") == f"{workspace.root}-not/a"
        assert workspace.locate("./no\0file") == "no\0file"

    def test_one_run_has_the_claim(self, workspace: Workspace) -> None:
        other = self.reopen(workspace)
        assert workspace.claim("first") == "first"
        assert other.claim("second") == "first"
        assert other.claim("second", replacing="someone else") == "first"
        assert other.claim("second", replacing="first") == "second"
        workspace.release("first")
        assert workspace.claim("third") == "second"
        other.release("second")
        assert workspace.claim("third") == "third"

    def test_a_tree_is_its_content(self, workspace: Workspace, start: str) -> None:
        workspace.write("a.txt", b"two\n")
        assert workspace.snapshot().tree != start
        assert workspace.snapshot().head_tree == start
        assert _content(workspace, start) == _FILES
        workspace.write("a.txt", _FILES["a.txt"])
        assert workspace.snapshot().tree == start

    def test_reading_skips_what_is_not_a_file(self, workspace: Workspace, start: str) -> None:
        assert workspace.read(start, iter(["a.txt", "absent", "bin"])) == {"a.txt": b"one\n"}

    def test_an_unknown_tree_is_an_error(self, workspace: Workspace, start: str) -> None:
        with pytest.raises(WorkspaceError):
            workspace.diff(start, "1" * len(start))

    def test_a_diff_is_ordered_by_path(self, workspace: Workspace, start: str) -> None:
        workspace.write("new/deep/file", b"new")
        workspace.write("a.txt", b"changed")
        now = workspace.snapshot().tree
        modified = Change("a.txt", "modified")
        assert list(workspace.diff(start, now)) == [modified, Change("new/deep/file", "added")]
        assert list(workspace.diff(now, start)) == [modified, Change("new/deep/file", "deleted")]
        assert not workspace.diff(now, now)

    def test_what_is_excluded_is_no_change(self, workspace: Workspace, start: str) -> None:
        workspace.write("out/handoff.json", b"{}")
        assert workspace.snapshot().tree == start
        workspace.write("outer", b"")
        assert workspace.snapshot().tree != start

    def test_a_run_can_be_picked_up(self, workspace: Workspace, origin: Origin) -> None:
        workspace.write("a.txt", b"changed")
        workspace.write("out/handoff.json", b"{}")
        other = self.reopen(workspace)
        other.attach("run", origin)
        assert other.snapshot() == workspace.snapshot()
        assert _content(other, origin.snapshot.tree) == _FILES

    def test_an_overlay_touches_no_file(self, workspace: Workspace, start: str) -> None:
        for path in ("a.txt", "empty", "new"):
            workspace.write(path, b"changed")
        now = workspace.snapshot().tree
        mixed = workspace.overlay(now, start, iter(["a.txt", "new", "nowhere"]))
        assert _content(workspace, mixed) == {**_FILES, "empty": b"changed"}
        assert workspace.overlay(now, start, []) == workspace.snapshot().tree == now

    def test_restore_changes_only_the_named_files(self, workspace: Workspace, start: str) -> None:
        for path in ("a.txt", "empty", "new/file"):
            workspace.write(path, b"changed")
        workspace.restore(start, iter(["a.txt", "new/file", "nowhere"]))
        assert _content(workspace) == {**_FILES, "empty": b"changed"}

    def test_saved_work_outlives_the_run(self, workspace: Workspace, start: str) -> None:
        saves = []
        for text in (b"first", b"second"):
            workspace.write("new/file", text)
            saves.append(workspace.save(workspace.snapshot().tree, "work"))
        workspace.restore(start, ["new/file"])
        workspace.release("run")
        assert saves[0].ref != saves[1].ref
        assert saves[0].recover
        later = self.reopen(workspace)
        later.begin("later")
        later.restore(saves[0].tree, ["new/file"])
        assert _content(later)["new/file"] == b"first"

    def test_nothing_is_written_outside(self, workspace: Workspace, start: str) -> None:
        with pytest.raises(WorkspaceError):
            workspace.write("../outside", b"")

    def test_uncommitted_work_is_saved_at_the_start(self, workspace: Workspace) -> None:
        workspace.write("a.txt", b"someone's work")
        origin = workspace.begin("run")
        assert origin.dirty == (("a.txt",) if self.has_history else ())
        tree = origin.saved.tree if origin.saved else origin.snapshot.head_tree
        assert _content(workspace, tree)["a.txt"] == b"someone's work"

    def test_a_commit_takes_only_its_files(self, workspace: Workspace, origin: Origin) -> None:
        assert not workspace.history(origin.snapshot.head)
        for path in ("a.txt", "new", "left"):
            workspace.write(path, b"changed")
        if not self.has_history:
            with pytest.raises(WorkspaceError):
                workspace.commit(["a.txt"], "F1 first")
            return
        first = workspace.commit(["a.txt"], "F1 first")
        second = workspace.commit(["new"], "--amend")
        now = workspace.snapshot()
        assert now.head == second
        assert list(workspace.diff(now.head_tree, now.tree)) == [Change("left", "added")]
        history = workspace.history(origin.snapshot.head) or ()
        assert [(commit.id, commit.message.strip(), commit.paths) for commit in history] == [
            (first, "F1 first", ("a.txt",)),
            (second, "--amend", ("new",)),
        ]
        assert workspace.history("1" * len(first)) is None
        with pytest.raises(WorkspaceError):
            workspace.commit(["new"], "Nothing has changed")

    def test_a_checkout_is_a_copy_of_one_tree(self, workspace: Workspace, start: str) -> None:
        workspace.write("a.txt", b"changed")
        now = workspace.snapshot().tree
        for _ in range(2):  # What one user did to it is gone for the next.
            with workspace.checkout(start) as copy:
                assert list(copy.take(f"{copy.folder}/*.txt", 100).values()) == [b"one\n"]
                assert not copy.take(f"{copy.exchange}/*", 100)
                copy.put(f"{copy.folder}/litter.txt", b"")
                copy.put(f"{copy.exchange}/litter.txt", b"")
        assert workspace.snapshot().tree == now

    def test_two_checkouts_are_apart(self, workspace: Workspace, start: str) -> None:
        with workspace.checkout(start) as one, workspace.checkout(start) as two:
            assert len({one.folder, one.exchange, two.folder, two.exchange, workspace.root}) == 5

    def test_in_place_is_the_workspace_itself(self, workspace: Workspace, start: str) -> None:
        with workspace.checkout(start, in_place=True) as place:
            assert place.folder == workspace.root
            place.put(f"{place.folder}/made", b"")
            place.put(f"{place.exchange}/report", b"")
            assert _content(workspace) == {**_FILES, "made": b""}

    def test_reports_are_taken_once_and_within_a_limit(
        self, workspace: Workspace, start: str
    ) -> None:
        with workspace.checkout(start) as copy:
            for name in ("a.xml", "deep/er/b.xml", "c.txt"):
                copy.put(f"{copy.exchange}/{name}", b"12345")
            with pytest.raises(WorkspaceError):
                copy.take(f"{copy.exchange}/**/*.xml", 9)
            assert list(copy.take(f"{copy.exchange}/**/*.xml", 10).values()) == [b"12345"] * 2
            assert not copy.take(f"{copy.exchange}/**/*.xml", 10)

    def test_a_command_may_write_to_its_checkout(self, workspace: Workspace, start: str) -> None:
        with workspace.checkout(start) as copy:
            command = copy.prepare(Command(argv=("true",), cwd=copy.folder, env={"A": "1"}), {})
        assert (command.argv, command.cwd, command.env["A"]) == (("true",), copy.folder, "1")
        for needed in (copy.folder, copy.exchange):
            assert any(Path(needed).is_relative_to(path) for path in command.writable)
