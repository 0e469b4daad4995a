"""Many open runs on PostgreSQL, each written by two processes, with a restart in the middle."""

import multiprocessing
import time
from collections import Counter

from attrs import frozen

from benchmarks.soak import audit
from benchmarks.soak.trials import audited
from rolebound import Action, Move, Run, define, stores
from rolebound.workspaces import FolderWorkspace
from tests.support.servers import empty_postgres, restart_postgres

MARKS = 5


@frozen
class Mark(Action):
    """Leave a mark."""

    text: str


@frozen
class Finish(Action):
    """End the run."""


marker = define(
    "marker",
    states=["marking"],
    moves=[Move("marking", Mark), Move("marking", Finish, "complete")],
)


def soak(folder, options):
    fork, counts = multiprocessing.get_context("fork"), Counter()
    runs, processes = options.open_runs, options.processes
    together, marks = fork.Barrier(processes, timeout=1200), fork.Value("i")

    def ports(number, store):
        (folder / str(number)).mkdir(exist_ok=True)
        return {"workspace": FolderWorkspace(folder / str(number)), "store": store}

    def work(me):
        store, brief = stores.open_store(url), {"id": "M", "goal": "Leave marks."}
        mine = {
            n: Run.start(marker, brief, run_id=f"run-{n}", **ports(n, store))
            for n in range(me, runs, processes)
        }
        together.wait()
        shared = range((me + 1) % processes, runs, processes)
        theirs = {n: Run.resume(marker, f"run-{n}", **ports(n, store)) for n in shared}
        for round in range(MARKS):
            for _, run in sorted((mine | theirs).items()):
                assert run.call(Mark(f"{'own' if run in mine.values() else 'other'} {round}"))
                with marks.get_lock():
                    marks.value += 1
        together.wait()
        assert all(run.call(Finish()) for run in mine.values())

    with empty_postgres() as url:
        crowd = [fork.Process(target=work, args=[me], daemon=True) for me in range(processes)]
        for process in crowd:
            process.start()
        while marks.value < runs * MARKS and not any(process.exitcode for process in crowd):
            time.sleep(0.002)
        counts["marks made before the restart"] = marks.value
        restart_postgres()
        while any(process.is_alive() for process in crowd):
            if any(process.exitcode for process in crowd):
                together.abort()
            time.sleep(0.1)
        counts["FAILED"] += sum(bool(process.exitcode) for process in crowd)
        for number in range(runs):
            with audited(counts, f"run-{number}"):
                counts += _audit(audit.journal(url, f"run-{number}"))
    return counts


def _audit(events):
    marks = [event["arguments"]["text"] for event in events if event.get("action") == "mark"]
    for writer in ("own", "other"):
        found = [mark for mark in marks if mark.startswith(writer)]
        audit.require(found == [f"{writer} {n}" for n in range(MARKS)], f"the marks are {marks}")
    audit.require(len(events) == len(marks) + 3, "there is more than a start, a finish and a close")
    audit.require(events[-1]["handoff"]["status"] == "complete", "the run is not complete")
    return Counter({"runs complete": 1, "marks": len(marks), "events": len(events)})
