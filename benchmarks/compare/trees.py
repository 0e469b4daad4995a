"""Looking at a large repository, and finishing in one."""

import resource
import statistics
import sys
import time
from functools import partial

from benchmarks.compare.repositories import git, path_of, settle
from benchmarks.compare.timing import Row, against, interleave, require, timed
from benchmarks.compare.work import BRIEF, start


def measure(repo, files, rounds):
    def after_edits(look, *arguments):
        for number in range(0, files, files // 10):
            (repo / path_of(number)).write_text(f"x = {time.time_ns()}\n")
        return timed(look, *arguments)

    def one_run():
        """The worker runs the checks, edits, commits and finishes."""
        settle(repo)
        began = time.perf_counter()
        with start(BRIEF | {"checks": ["true"]}, repo=repo) as run:
            times = {"start": time.perf_counter() - began}
            times["check"] = _less_the_checks(run, "run_checks", {})
            looks = {"snapshot": [run.workspace.snapshot], "status": [git, repo, "status", "-s"]}
            looks = interleave({n: partial(after_edits, *looks[n]) for n in looks}, 5)
            require(reply := run.call("commit", {"message": "F1: Edit"}), reply.text)
            times["finish"] = _less_the_checks(run, "finish", {"summary": "Done."})
            times["handoff"] = times["finish"] - (time.time() - run.events[-1].at)
        return times, looks

    runs = [one_run() for _ in range(rounds)]
    snapshots, statuses = ([t for _, looks in runs for t in looks[n]] for n in runs[0][1])
    where = f"{files:,} files with 10 edits, against `git status`"
    yield against(f"A snapshot of {where}", snapshots, statuses, 2)
    statuses = [statistics.median(looks["status"]) for _, looks in runs]
    for name, work, limit in [
        ("finish", f"`finish` on {where}", 10),
        ("handoff", "The same, less deleting the scratch copy", None),
        ("start", "Starting that run, which hashes every file", None),
        ("check", "Its first check, which makes the scratch copy", None),
    ]:
        yield against(work, [times[name] for times, _ in runs], statuses, limit)

    unit = 1 if sys.platform == "darwin" else 1024
    whom = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    peak = max(resource.getrusage(who).ru_maxrss for who in whom) * unit / 1e6
    yield Row(f"Peak memory of any one process at {files:,} files", f"{peak:.0f} MB")


def _less_the_checks(run, action, arguments):
    known, began = len(run.events), time.perf_counter()
    reply = run.call(action, arguments)
    seconds = time.perf_counter() - began
    require(reply.ok, reply.text)
    notes = [e.data for e in run.events[known:] if getattr(e, "subject", "") == "check_run"]
    require(notes, f"{action} ran no check")
    return seconds - sum(note["seconds"] for note in notes)
