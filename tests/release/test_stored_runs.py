"""Today's code carries each release's stored runs to their ends. Mend the code, not the fixture."""

import json
import sqlite3
import tarfile
from contextlib import closing

import pytest

from tests.release.archive import RELEASES, archive_of, unpack
from tests.release.hosts import CommandLine, Library
from tests.release.workers import THEIRS, WORKERS
from tests.support.repos import sh

BUILT_IN = ("mission", "builder", "spec")


def at(stage, roles=BUILT_IN):
    return [f"{role}-{stage}" for role in roles]


RUNNING = [*at("running", WORKERS), "mission-launched"]
WAITING = at("waiting", WORKERS)
IN_AN_EFFECT = [*at("before_effect", ["mission", "spec"]), *at("during_effect", WORKERS)]
LIVE = [*RUNNING, *WAITING, *IN_AN_EFFECT, "spec-awaiting_acceptance"]
FAILED = [*at("failed"), *at("failed_unclosed")]
COMPLETE = [*at("complete"), *at("complete_unclosed")]


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.fixture
def worker(release, name, tmp_path):
    return WORKERS[name.partition("-")[0]](unpack(release, name, tmp_path) / "work")


@pytest.fixture(params=[Library, pytest.param(CommandLine, marks=pytest.mark.slow)])
def host(request, worker):
    """Whatever the test does, the entries that the release wrote stay as they are."""
    stored = journal(worker)
    yield request.param(worker)
    assert journal(worker)[: len(stored)] in (stored, [])  # Or they were pruned.


def journal(worker):
    (path,) = worker.root.rglob("*.db")
    with closing(sqlite3.connect(path)) as store:
        rows = "SELECT body, digest FROM entries WHERE run_id = 'r1' ORDER BY position"
        return store.execute(rows).fetchall()


def assert_ended(host, worker, status):
    handoff = host.handoff
    assert (host.status, handoff.status, handoff.provisional) == (status, status, False)
    written = (worker.root.parent / "handoff/handoff.json").read_text()
    assert json.loads(written) == json.loads(handoff.files()["handoff.json"])
    assert host.workspace.holder() is None
    assert worker.read(THEIRS) == THEIRS
    assert not THEIRS.keys() & handoff.files_changed
    if status == "complete":
        assert worker.product in handoff.files_changed


def test_every_stored_run_is_tested(release):
    with tarfile.open(archive_of(release)) as archive:
        stored = {name for name in archive.getnames() if "/" not in name}
    assert stored == {*LIVE, *FAILED, *COMPLETE}


@pytest.mark.parametrize("name", RUNNING)
def test_a_running_run_finishes(host, worker):
    assert host.status == "running"
    worker.finish(host)
    assert_ended(host, worker, "complete")


@pytest.mark.parametrize("name", ["mission-running", "builder-running", "mission-launched"])
def test_wrong_work_is_still_refused(host, worker):
    reply = worker.hand_over(host, "mistaken")
    assert (reply.ok, "checks_pass" in reply.text, host.status) == (False, True, "running")


@pytest.mark.parametrize("name", ["editor-running"])
def test_a_users_guard_and_report_read_the_note_that_the_release_stored(host, worker):
    assert "improves_on_the_draft" in host.call("finish", {"summary": "As published."}).text
    worker.finish(host)
    assert "nearly" in host.handoff.markdown()


@pytest.mark.parametrize("name", WAITING)
def test_a_waiting_run_is_answered_and_finishes(host, worker):
    assert host.status == "waiting"
    assert [request.action.choice for request in host.run.requests] == ["Up?"]
    worker.answer(host)
    worker.finish(host)
    assert_ended(host, worker, "complete")


@pytest.mark.parametrize("name", ["spec-awaiting_acceptance"])
def test_results_that_the_release_recorded_are_accepted(host, worker):
    worker.finish(host)
    assert_ended(host, worker, "complete")
    assert len(host.handoff.attempts) == 1


@pytest.mark.parametrize(
    "name", at("before_effect", ["mission"]) + at("during_effect", ["mission"])
)
def test_an_interrupted_commit_is_made_once(host, worker, name):
    host.recover()
    was_made = name == "mission-during_effect"
    assert host.call("commit", {"message": "Put the right price"}).ok != was_made
    assert host.call("finish", {"summary": "Priced."}).ok
    assert_ended(host, worker, "complete")
    assert sh(worker.root, "git log --format=%s").count("right price") == 1


@pytest.mark.parametrize("name", ["builder-during_effect"])
def test_an_interrupted_finish_is_repeated_and_adds_its_row_once(host, worker):
    host.recover()
    worker.finish(host)
    assert_ended(host, worker, "complete")
    assert (worker.root / "vault/QA.md").read_text().count("sh tests/run.sh") == 1


@pytest.mark.parametrize(
    ("name", "attempts"), [("spec-before_effect", 1), ("spec-during_effect", 2)]
)
def test_an_interrupted_execution_counts_as_an_attempt_only_if_it_began(host, worker, attempts):
    host.recover()
    host.call("execute", {})  # If it had not begun, the review is void: the platform has changed.
    worker.finish(host)
    assert_ended(host, worker, "complete")
    assert len(host.handoff.attempts) == attempts


@pytest.mark.parametrize("name", ["editor-during_effect"])
def test_a_users_interrupted_effect_is_not_repeated(host, worker):
    host.recover()
    worker.finish(host)
    assert_ended(host, worker, "complete")
    assert host.handoff.markdown().count("nearly") == 1


@pytest.mark.parametrize("name", LIVE)
def test_a_live_run_is_aborted(host, worker):
    host.abort()
    assert_ended(host, worker, "failed")
    assert "No longer wanted." in host.handoff.reason


@pytest.mark.parametrize("name", [*FAILED, *RUNNING])
def test_a_retry_has_the_unfinished_work_back_and_finishes(host, worker, name):
    if not name.endswith("-failed"):
        host.abort()
    assert_ended(host, worker, "failed")
    # Other roles leave their work in place, as does a run that is closed after its host has died.
    if name.startswith("mission") and not name.endswith("unclosed"):
        assert "src/tax" not in worker.read(worker.unfinished)

    host.retry()
    assert worker.read(worker.unfinished) == worker.unfinished
    if name.startswith("editor"):
        assert host.call("publish", {}).ok
    worker.finish(host)
    assert_ended(host, worker, "complete")


@pytest.mark.parametrize("name", [*at("complete_unclosed"), *at("failed_unclosed")])
def test_a_run_that_was_killed_after_its_last_move_ends_as_that_move_said(host, worker, name):
    host.abort()
    assert_ended(host, worker, "complete" if "complete" in name else "failed")
    assert "No longer wanted." not in host.handoff.reason


@pytest.mark.parametrize("name", COMPLETE)
def test_a_complete_run_is_pruned_and_its_work_stays(host, worker):
    host.recover()
    host.abort()
    assert_ended(host, worker, "complete")
    work = worker.read([worker.product, *THEIRS])
    assert host.prune(discard_work=True)
    assert not host.store.runs()
    assert worker.read(work) == work


@pytest.mark.parametrize("name", ["mission-failed"])
def test_the_only_copy_of_saved_work_is_pruned_only_when_asked(host, worker):
    saved = "git for-each-ref --format='%(refname)' refs/rolebound"
    assert not host.prune(discard_work=False)
    assert "unfinished" in sh(worker.root, saved)
    assert host.prune(discard_work=True)
    assert (sh(worker.root, saved), list(host.store.runs())) == ("", [])


@pytest.mark.parametrize("name", ["mission-launched"])
def test_the_command_line_finds_the_run_that_it_started(worker):
    command = CommandLine(worker).command
    assert [(r["run_id"], r["status"]) for r in command.ok("runs", "--json").json] == [
        ("r1", "running")
    ]
    assert command.brief()["goal"] == "Put the right price."
    assert command.use("Read", {"file_path": str(worker.root / "src/price")}) == ""
    assert command.hook("Stop")["decision"] == "block"
