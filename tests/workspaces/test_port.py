"""The parts of the workspace port, and workspaces that have none of its optional methods."""

import pytest

from rolebound import Run, ports, roles
from rolebound.stores import MemoryStore
from rolebound.workspaces import GitWorkspace

ABILITIES = [value for name, value in vars(ports).items() if name.startswith("Supports")]
ABILITIES.remove(ports.SupportsRewritten)  # That one is a checkout's,
ABILITIES.remove(ports.SupportsWithheld)  # and that an executor's.
BRIEF = {"id": "F1", "goal": "Mend", "scope": ["src/**"], "checks": ["grep -q . src/b.txt"]}


class FirstRelease:
    """A workspace with exactly the methods and parameters of release 0.1.0."""

    def __init__(self, path):
        self._git = git = GitWorkspace(path)
        for name in (
            *("root", "locate", "default_store", "claim", "begin", "attach", "release", "forget"),
            *("snapshot", "linked", "files", "read", "diff", "overlay", "save", "restore", "write"),
            *("history", "commit"),
        ):
            setattr(self, name, getattr(git, name))

    def checkout(self, tree, *, in_place=False, link=True):
        return self._git.checkout(tree, in_place=in_place, link=link)


class Forwarding:
    def __init__(self, workspace):
        self._workspace = workspace

    def __getattr__(self, name):
        return getattr(self._workspace, name)


def start(repo):
    repo.write({"notes.txt": "A person's.\n"})
    workspace = FirstRelease(repo.path)
    run = Run.start(roles.mission_worker, BRIEF, workspace=workspace, store=MemoryStore())
    run.briefing()
    repo.write({"src/b.txt": "mended\n"})
    return run


def test_a_mission_is_finished_on_a_workspace_of_the_first_release(repo):
    with start(repo) as run:
        assert run.call("commit", {"message": "Mend"}).ok
        (repo / "notes.txt").unlink()
        assert not run.call("finish", {"summary": "Mended."}).ok
        assert (repo / "notes.txt").read_text() == "A person's.\n"
        assert run.call("finish", {"summary": "Mended."}).ok
        assert run.handoff.files_changed == ("src/b.txt",)
    assert GitWorkspace(repo.path).holder() is None


def test_a_mission_is_given_up_on_a_workspace_of_the_first_release(repo):
    with start(repo) as run:
        assert run.call("give_up", {"status": "blocked", "reason": "It cannot be done."}).ok
    assert repo.git("status", "--porcelain") == "?? notes.txt"


@pytest.mark.parametrize("ability", ABILITIES)
def test_an_optional_ability_is_found_where_it_is(repo, ability):
    assert ports.supports(GitWorkspace(repo.path), ability)
    assert ports.supports(Forwarding(GitWorkspace(repo.path)), ability)
    assert not ports.supports(FirstRelease(repo.path), ability)
