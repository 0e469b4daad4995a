from rolebound import WorkspaceError, roles
from rolebound.testing import simulate
from tests.support.toy import section


def test_a_handoff_says_where_saved_work_is_even_if_the_files_cannot_be_seen(monkeypatch):
    def fail():
        raise WorkspaceError("The container is gone.")

    def restore_then_vanish(*arguments, **options):
        restore(*arguments, **options)
        monkeypatch.setattr(sim.workspace, "snapshot", fail)

    sim = simulate(roles.mission_worker, files={"a.py": "old"}, dirty={"notes": "theirs"})
    sim.write("a.py", "new")
    restore = sim.workspace.restore
    monkeypatch.setattr(sim.workspace, "restore", restore_then_vanish)
    sim.run.abort("Enough.")
    handoff = sim.run.handoff
    assert "unfinished-" in section(handoff, "Saved work")
    assert "As they were at the start" in section(handoff, "Other people's work")
    assert "The container is gone." in section(handoff, "Unresolved")
