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
    def edit():
        for number in range(0, files, files // 10):
            (repo / path_of(number)).write_text(f"x = {time.time_ns()}\n")

    def status():
        return timed(git, repo, "status", "--porcelain")

    def after_edits(look):
        edit()
        return look()

    with start(repo=repo) as run:
        looks = {"snapshot": partial(timed, run.workspace.snapshot), "status": status}
        times = interleave({n: partial(after_edits, looks[n]) for n in looks}, 3 * rounds)
    where = f"{files:,} files with 10 edits"
    yield against(f"A snapshot of {where}, against `git status`", *times.values(), 2)

    first, finishes, verdicts, statuses = [], [], [], []
    for _ in range(rounds):
        settle(repo)
        with start(BRIEF | {"checks": ["true"]}, repo=repo) as run:
            first.append(_less_the_checks(run, "run_checks", {}))
            edit()
            statuses.append(statistics.median(status() for _ in range(3)))
            require(reply := run.call("commit", {"message": "F1: Edit"}), reply.text)
            finishes.append(_less_the_checks(run, "finish", {"summary": "Done."}))
            verdicts.append(finishes[-1] - (time.time() - run.events[-1].at))
    yield against(f"`finish` on {where}, against `git status`", finishes, statuses, 10)
    yield against("The same until the handoff, before the copy is deleted", verdicts, statuses)
    yield against("The run's first check there, which makes the scratch copy", first, statuses)

    unit = 1 if sys.platform == "darwin" else 1024
    ours, gits = (
        resource.getrusage(who).ru_maxrss * unit / 1e6
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    yield Row(f"Peak memory at {files:,} files", f"{ours:.0f} MB, and {gits:.0f} MB in git")


def _less_the_checks(run, action, arguments):
    known, began = len(run.events), time.perf_counter()
    reply = run.call(action, arguments)
    seconds = time.perf_counter() - began
    require(reply.ok, reply.text)
    notes = [e.data for e in run.events[known:] if getattr(e, "subject", "") == "check_run"]
    require(notes, f"{action} ran no check")
    return seconds - sum(note["seconds"] for note in notes)
