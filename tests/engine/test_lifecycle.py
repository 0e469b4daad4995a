"""Starting, leaving, resuming and retrying: every way out has a handoff."""

import json
import subprocess
import sys
from pathlib import Path

import attrs
import pytest

from rolebound import BriefError, Budget, HandoffError, RoleError, Run, RunError, StoreError, guard
from rolebound.stores import MemoryStore, SQLiteStore
from rolebound.workspaces import MemoryWorkspace
from tests.support.repos import make_repo, sh
from tests.support.toy import (
    ANSWER,
    BRIEF,
    DONE,
    QUESTION,
    codes,
    has_text,
    resume,
    role_with,
    start,
    writer,
)


def written(folder):
    return json.loads((folder / "handoff.json").read_text())


def test_a_provisional_failed_handoff_is_there_from_the_start(tmp_path):
    start(handoff_dir=tmp_path / "new" / "out")
    handoff = written(tmp_path / "new" / "out")
    assert (handoff["status"], handoff["provisional"]) == ("failed", True)


def test_leaving_a_running_run_fails_it(tmp_path):
    with start(handoff_dir=tmp_path) as run:
        run.workspace.write("src/draft.txt", "text")
    assert run.status == "failed"
    handoff = written(tmp_path)
    assert (handoff["files_changed"], handoff["provisional"]) == (["src/draft.txt"], False)


@pytest.mark.parametrize("error", [RuntimeError("rate limit"), KeyboardInterrupt()])
def test_a_hosts_error_fails_the_run_and_is_raised_again(error):
    with pytest.raises(type(error)), start() as run:
        raise error
    assert run.status == "failed"
    assert type(error).__name__ in run.handoff.reason


def test_an_error_can_suspend_the_run_with_its_work_in_place(tmp_path):
    run = start(on_error="suspend", handoff_dir=tmp_path)
    run.workspace.write("src/draft.txt", "text")
    with pytest.raises(KeyboardInterrupt), run:
        raise KeyboardInterrupt
    assert "suspended" in written(tmp_path)["reason"]
    assert resume(run).call("submit", DONE).ok
    assert written(tmp_path)["status"] == "complete"


def test_a_waiting_run_outlives_its_block_with_a_blocked_handoff(tmp_path):
    with start(handoff_dir=tmp_path) as run:
        run.call("ask", QUESTION)
    assert written(tmp_path)["status"] == "blocked"
    assert "Long or short?" in written(tmp_path)["reason"]
    with resume(run) as again:
        again.decide("answer", ANSWER)
    assert (run.status, written(tmp_path)["status"]) == ("running", "failed")


def test_a_detached_run_is_left_running():
    with start() as run:
        run.detach()
    assert run.status == "running"


def test_whoever_takes_over_is_the_one_whose_leaving_ends_it():
    with start() as first:
        second = resume(first, take_over=True)
    assert first.status == "running"
    with second:
        pass
    assert first.status == "failed"


def test_a_stale_writer_catches_up_and_is_judged_again():
    run = start(role_with())
    resume(run).call("ask", QUESTION)
    assert codes(run.call("submit", DONE)) == ["out_of_turn"]


def test_events_are_a_sequence_that_resuming_reproduces():
    run = start()
    run.call("submit", DONE)
    run.call("ask", QUESTION)
    events = run.events
    assert [type(event).__name__ for event in events] == ["Started", "Refused", "Moved"]
    assert (events[-1].action, events[::-2], events[5:]) == ("ask", [events[2], events[0]], [])
    assert events[1].facts["draft"] == ""
    assert resume(run).events == events


def test_a_second_start_is_refused_and_says_what_to_do(tmp_path):
    run = start(handoff_dir=tmp_path)
    ports = {"workspace": run.workspace, "store": run.store}
    with pytest.raises(RunError, match=rf'Run.resume\(role, "{run.id}"\).*take_over=True'):
        start(**ports, handoff_dir=tmp_path)
    assert written(tmp_path)["run_id"] == run.id
    second = start(**ports, take_over=True)
    assert (run.status, run.handoff.reason) == (
        "failed",
        f"Run {second.id} took over the workspace.",
    )


def test_a_run_from_another_store_can_be_taken_over_too():
    workspace = start().workspace
    with pytest.raises(RunError, match="one live run"):
        start(workspace=workspace)
    assert start(workspace=workspace, take_over=True).status == "running"


def test_a_live_owner_cannot_be_taken_over_and_a_killed_one_can(tmp_path):
    repo = make_repo(tmp_path / "repo", {"src/old.txt": "old"})
    script = (
        "import sys; from tests.support.toy import start\n"
        "start(repo=sys.argv[1], run_id='r1', handoff_dir=sys.argv[2]); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, repo, tmp_path], **pipes) as host:
        host.stdout.readline()
        with pytest.raises(RunError, match=f"process {host.pid} still owns it"):
            Run.resume(writer, "r1", repo=repo, take_over=True)
        host.kill()
    assert written(tmp_path)["provisional"]
    with Run.resume(writer, "r1", repo=repo, take_over=True):
        pass
    assert (written(tmp_path)["status"], written(tmp_path)["provisional"]) == ("failed", False)


def test_an_end_that_was_cut_short_is_finished_on_resume(tmp_path):
    run = start(role_with(), handoff_dir=tmp_path / "out")
    sh(tmp_path, "rm -r out; touch out")
    with pytest.raises(HandoffError):
        run.call("submit", DONE)
    sh(tmp_path, "rm out")
    resume(run)
    assert written(tmp_path / "out")["status"] == "complete"
    assert run.workspace.holder() is None


@pytest.mark.parametrize(
    ("brief", "message"),
    [
        ({"goal": " "}, "goal may not be empty"),
        ({"scope": "src/**"}, "scope must be a list"),
        ({"scope": ["../other"]}, "leaves the workspace"),
        ({"scop": []}, 'Did you mean "scope"'),
        ({"scope": [r"src\shop"]}, 'with "/"'),
        ({"scope": [r"src\**"]}, 'with "/"'),
        ({"outside_scope": "maybe"}, "'report' or 'ask' or 'forbid'"),
    ],
)
def test_a_bad_brief_is_refused_before_anything_changes(brief, message, tmp_path):
    workspace, store = MemoryWorkspace(), MemoryStore()
    with pytest.raises(BriefError, match=message):
        start(brief=brief, workspace=workspace, store=store, handoff_dir=tmp_path / "out")
    assert (workspace.holder(), list(store.runs()), list(tmp_path.iterdir())) == (None, [], [])


def test_an_unwritable_handoff_folder_starts_no_run(tmp_path):
    (tmp_path / "file").touch()
    workspace, store = MemoryWorkspace(), MemoryStore()
    with pytest.raises(HandoffError, match="file/out cannot be written"):
        start(workspace=workspace, store=store, handoff_dir=tmp_path / "file" / "out")
    assert (workspace.holder(), list(store.runs())) == (None, [])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"run_id": "../x"}, RunError, "may hold only"),
        ({"handof_dir": "x"}, TypeError, "handoff_dir"),
        ({"role": "mission_worker"}, RoleError, "roles.mission_worker"),
        ({"store": Path("runs.db")}, RunError, "sqlite:///runs.db"),
        ({"on_error": "ignore"}, RunError, "suspend"),
        ({"repo": ".", "workspace": MemoryWorkspace()}, RunError, "not both"),
    ],
)
def test_bad_options_are_named(options, error, message):
    with pytest.raises(error, match=message):
        start(**options)


def test_a_run_id_is_used_once_and_an_unknown_one_is_named():
    with start(run_id="r1") as run:
        pass
    with pytest.raises(RunError, match="already"):
        start(run_id="r1", store=run.store)
    with pytest.raises(RunError, match='no run "r2"'):
        Run.resume(writer, "r2", workspace=run.workspace, store=run.store)


def test_a_run_resumes_under_new_wording_but_not_under_other_guards():
    run = start()
    reworded = role_with(
        attrs.evolve(has_text, rule="Write something.", check=lambda r, a, t: True)
    )
    assert resume(run, reworded.derive(purpose="New words.")).dry_run("submit", DONE).ok
    weaker = resume(run, role_with()).call("submit", DONE)
    assert "Gone: writing --submit--> complete: has_text" in weaker.text
    stricter = resume(run, writer.with_guard("submit", guard(lambda run, action: True)))
    assert codes(stricter.call("submit", DONE)) == codes(weaker) == ["role_changed"]
    with pytest.raises(RunError, match="is a writer run"):
        resume(run, writer.derive(name="painter"))
    run.abort("Over.")
    assert resume(run, role_with()).handoff.reason == "Over."


@pytest.mark.parametrize(
    ("position", "old", "new", "message"),
    [
        (1, "Long", "Tall", "damaged at position 1: the hash chain is broken"),
        (1, "{", "", "damaged at position 1"),
        (0, '"format":2', '"format":3', "format 3.*Upgrade"),
    ],
)
def test_a_damaged_or_newer_journal_is_refused(position, old, new, message):
    run, copy = start(), MemoryStore()
    run.call("ask", QUESTION)
    for entry in run.store.read(run.id):
        body = entry.body.replace(old, new) if entry.position == position else entry.body
        copy.append(run.id, entry._replace(body=body))
    with pytest.raises(StoreError, match=message):
        resume(run, store=copy)


@pytest.mark.parametrize("folder", ["runs/T1", "."])
def test_the_librarys_own_files_in_the_repository_are_no_change(tmp_path, folder):
    repo = make_repo(tmp_path, {"README.md": "hi"})
    store = SQLiteStore(repo / "runs.db")
    with Run.start(role_with(), BRIEF, repo=repo, handoff_dir=repo / folder, store=store) as run:
        sh(repo, "echo more >> README.md")
        assert run.call("submit", DONE).unmet[0].facts == {"paths": ["README.md"]}
        sh(repo, "git checkout README.md")
        assert run.call("submit", DONE).ok
    assert run.handoff.files_changed == ()


def test_importing_the_library_imports_no_framework():
    script = "import sys, rolebound; rolebound.roles.mission_worker; print(*sys.modules)"
    loaded = {name.split(".")[0] for name in sh(".", f"{sys.executable} -c '{script}'").split()}
    assert not loaded & {"langchain", "langchain_core", "pydantic", "mcp", "psycopg", "pytest"}


def test_leaving_a_waiting_run_brings_its_handoff_up_to_date(tmp_path):
    with start(handoff_dir=tmp_path) as run:
        run.call("ask", QUESTION)
        run.workspace.write("src/draft.txt", "text")
    assert written(tmp_path)["files_changed"] == ["src/draft.txt"]


def test_an_abort_ends_the_run_or_says_why_not():
    run = start()
    with pytest.raises(RunError, match="not 'complete'"):
        run.abort("Enough.", "complete")
    run.abort("A very long traceback. " * 100_000)
    assert run.status == "failed"


def test_a_bad_budget_starts_no_run():
    store = MemoryStore()
    with pytest.raises(RunError, match="steps must be a whole number"):
        start(budget=Budget(steps="3"), store=store)
    assert not store.runs()
