from rolebound import WorkspaceError, roles
from rolebound.testing import simulate


def fail(runners, response):
    raise WorkspaceError("The container is restarting.")


def test_a_report_that_could_not_be_read_once_is_not_held_against_the_tree(monkeypatch):
    sim = simulate(roles.mission_worker, files={"a.py": "old"}, tests={"test_a.py::test_a": True})
    sim.write("a.py", "new")
    sim.call("commit", message="New").allowed()
    with monkeypatch.context() as patch:
        patch.setattr("rolebound.testproof.shell.hear", fail)
        assert "restarting" in sim.call("finish", summary="New.").text
    sim.call("finish", summary="New.").allowed("complete")


def test_nor_is_one_that_could_not_be_read_at_the_start(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("rolebound.testproof.shell.hear", fail)
        sim = simulate(
            roles.mission_worker, {"checks": ["lint"]}, files={"a.py": "old"}, commands={"lint": 0}
        )
    sim.write("a.py", "new")
    sim.call("commit", message="New").allowed()
    sim.call("finish", summary="New.").allowed("complete")
