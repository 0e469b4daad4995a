"""Reading and listing runs with only their store."""

from pathlib import Path

import pytest

from rolebound import Run, RunError, Status, StoreError, list_runs, read_run, roles
from rolebound.stores import MemoryStore
from tests.support import shop
from tests.support.toy import ANSWER, DONE, QUESTION, start, writer


class ReadOnly:
    """Someone's own store, with two of the first release's methods and nothing else."""

    def __init__(self, store):
        self._store, self.reads = store, []

    def read(self, run_id, start=0, stop=None):
        self.reads.append((run_id, start, stop))
        return self._store.read(run_id, start, stop)

    def runs(self, status=None):
        return self._store.runs(status)


def test_a_run_is_read_at_each_stage_without_its_role():
    run = start()

    def read():
        record = read_run(run.id, store=ReadOnly(run.store))
        assert (record.role, record.status, record.events) == ("writer", run.status, run.events)
        return record

    assert (read().requests, read().handoff) == ((), None)
    run.call("ask", QUESTION)
    (request,) = (waiting := read()).requests
    assert (request.action, request.arguments["choice"]) == ("ask", "Long or short?")
    assert run.decide("answer", ANSWER | {"id": request.id})
    assert (read().requests, waiting.requests) == ((), (request,))
    run.workspace.write("src/draft.txt", b"Text.")
    run.call("submit", DONE)
    assert read().handoff == run.handoff


def test_an_ended_run_has_no_open_requests():
    run = start()
    run.call("ask", QUESTION)
    run.abort("Nobody answered.")
    assert read_run(run.id, store=run.store).requests == ()


def test_a_conversation_is_read_by_its_stores_url(tmp_path):
    url = f"sqlite:///{tmp_path}/runs.db"
    run = shop.served(Run.start(shop.support(confirm=True), store=url))
    permit = shop.play(run, "cancel_order", order_id="W1")
    (request,) = read_run(run.id, store=url).requests
    assert (request.id, request.arguments["arguments"]) == (permit.request, {"order_id": "W1"})
    run.abort("Closed.")
    assert read_run(run.id, store=url).handoff == run.handoff


def test_a_built_in_roles_handoff_has_its_own_class():
    run = start(roles.mission_worker, {"checks": ["true"]})
    run.abort("No time.")
    assert read_run(run.id, store=run.store).handoff == run.handoff


@pytest.fixture
def store():
    store = MemoryStore()
    for number in range(7):
        if number % 3:
            start(store=store, run_id=f"r{number}")
        else:
            Run.start(shop.support(), store=store, run_id=f"r{number}").abort("Closed.")
    return store


def ids(records):
    return [record.id for record in records]


def test_runs_are_listed_by_role_and_status_a_page_at_a_time(store):
    old = ReadOnly(store)
    assert ids(list_runs(store=old, role="writer", limit=3)) == ["r1", "r2", "r4"]
    assert old.reads == [(f"r{number}", 0, 1) for number in range(5)]
    store.delete("r4")
    assert ids(list_runs(store=old, role="writer", limit=3, after="r4")) == ["r5"]
    assert ids(list_runs(store=old, status=Status.FAILED)) == ["r0", "r3", "r6"]
    assert list_runs(store=old, role="writer", status="failed") == []


def test_a_listed_run_stays_as_it_was_listed():
    run = start()
    (record,) = list_runs(store=run.store)
    run.abort("No time.")
    assert (record.status, len(record.events), record.handoff) == ("running", 1, None)


def test_a_run_that_is_pruned_meanwhile_is_left_out(store, monkeypatch):
    listed = store.runs()
    store.delete("r0")
    monkeypatch.setattr(store, "runs", lambda status: listed)
    assert ids(list_runs(store=store, limit=1)) == ["r1"]


def test_a_damaged_journal_is_not_believed(tmp_path):
    run = start(store=f"jsonl:///{tmp_path}")
    run.abort("No time.")
    journal = next(tmp_path.glob("*.jsonl"))
    journal.write_text(journal.read_text().replace("No time.", "All done"))
    with pytest.raises(StoreError, match="damaged"):
        read_run(run.id, store=run.store)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"status": "done"}, "no status"),
        ({"limit": 0}, "at least 1"),
        ({"role": writer}, "role's name"),
        ({"store": Path("runs.db")}, "sqlite:///runs.db"),
    ],
)
def test_a_mistaken_query_is_an_error_and_no_empty_list(store, given, said):
    with pytest.raises(RunError, match=said):
        list_runs(**{"store": store} | given)


def test_an_unknown_run(store):
    with pytest.raises(RunError, match='no run "r9"'):
        read_run("r9", store=store)
