from tests.cli.support import START, Project
from tests.support.repos import sh


def test_a_run_is_exported_then_pruned_once_its_work_may_go(tmp_path):
    project, export = Project.make(tmp_path / "repo"), f"jsonl:///{tmp_path}/export"
    project.ok(*START, "--store", f"sqlite:///{tmp_path}/runs.db")
    project("prune", "r1").failed("no final handoff")
    project.write("shop/price.py", "half mended\n")
    project.ok("call", "give_up", "status=failed", "reason=Too hard.")
    log = project.ok("log", "--json").json
    exported = project.ok("export", "--to", export, "--json").json
    assert exported == {"run_id": "r1", "store": export, "saved_work": "saved-work.bundle"}

    project("prune", "r1").failed("only copy", "shop/price.py")
    project.ok("prune", "r1", "--discard-work")
    assert project.ok("runs", "--json").json == []
    assert project.ok("log", "r1", "--store", export, "--json").json == log

    sh(tmp_path, "git clone -q --no-local repo clone")
    fetch = "git fetch -q ../export/r1.shelf/saved-work.bundle 'refs/rolebound/*:refs/rolebound/*'"
    assert "+half mended" in sh(tmp_path / "clone", f"{fetch}; git log --all -p")
