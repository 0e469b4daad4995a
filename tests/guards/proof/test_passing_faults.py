from rolebound import WorkspaceError, roles
from rolebound.testing import simulate


def test_a_report_that_could_not_be_read_once_is_not_held_against_the_tree(monkeypatch):
    def fail(checkout):
        raise WorkspaceError("The container is restarting.")

    sim = simulate(roles.mission_worker, files={"a.py": "old"}, tests={"test_a.py::test_a": True})
    sim.write("a.py", "new")
    sim.call("commit", message="New").allowed()
    with monkeypatch.context() as patch:
        patch.setattr("rolebound.evidence.checks_process.answers", fail)
        assert "restarting" in sim.call("finish", summary="New.").text
    sim.call("finish", summary="New.").allowed("complete")
