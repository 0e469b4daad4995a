"""Looking at a large repository, and finishing in one."""

import os
import resource
import shlex
import statistics
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.compare.repositories import generated, git, path_of, settle
from benchmarks.compare.timing import FULL, Row, against, interleave, require, timed
from benchmarks.compare.work import BRIEF, start

_TEST = "from shop.p0.d0 import f0\n\n\ndef test_old():\n    assert f0.x >= 0\n"


def measure(repo, files, rounds):
    started = []
    sys.addaudithook(lambda event, args: event == "subprocess.Popen" and started.append(args[0]))

    def finish(run):
        """Its time less the checks, and its git processes."""
        require(reply := run.call("commit", {"message": "F1: Edit"}), reply.text)
        started.clear()
        return _less_the_checks(run, "finish", {"summary": "Done."}), started.count("git")

    def after_edits(look, *arguments):
        for number in range(0, files, files // 10):
            (repo / path_of(number)).write_text(f"x = {time.time_ns()}\n")
        return timed(look, *arguments)

    def one_run():
        """The worker runs the checks, edits, commits and finishes."""
        settle(repo)
        began = time.perf_counter()
        with start(BRIEF | {"checks": ["true"]}, repo=repo) as run:
            costs = {"start": time.perf_counter() - began}
            costs["check"] = _less_the_checks(run, "run_checks", {})
            looks = {"snapshot": [run.workspace.snapshot], "status": [git, repo, "status", "-s"]}
            looks = interleave({n: partial(after_edits, *looks[n]) for n in looks}, 5)
            costs["finish"], costs["processes"] = finish(run)
        costs["removal"] = timed(_wait_for_removal, repo)
        return costs, looks

    # This comes first, so that no round pays for importing the library.
    with_a_new_test = _with_a_new_test(finish)
    runs = [one_run() for _ in range(rounds)]
    snapshots, statuses = ([t for _, looks in runs for t in looks[n]] for n in runs[0][1])
    where = f"{files:,} files with 10 edits, against `git status`"
    yield against(f"A snapshot of {where}", snapshots, statuses)
    statuses = [statistics.median(looks["status"]) for _, looks in runs]
    for name, work in [
        ("finish", f"`finish` on {where}"),
        ("start", "Starting that run, and briefing its worker"),
        ("check", "Its first check, which makes the scratch copy"),
        ("removal", "Removing that copy, for which nobody waits"),
    ]:
        yield against(work, [costs[name] for costs, _ in runs], statuses)
    yield _processes("that `finish`", max(costs["processes"] for costs, _ in runs))
    if files <= FULL.files:
        yield _processes("a `finish` that also adds a test", with_a_new_test)

    unit = 1 if sys.platform == "darwin" else 1024
    whom = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    peak = max(resource.getrusage(who).ru_maxrss for who in whom) * unit / 1e6
    yield Row(f"Peak memory of any one process at {files:,} files", f"{peak:.0f} MB")


def _with_a_new_test(finish):
    """The git processes of a `finish` that checks two trees with pytest, in a small repository."""
    with TemporaryDirectory() as folder:
        repo = generated(Path(folder).resolve(), 10)
        (tests := repo / "shop/test_shop.py").write_text(_TEST)
        git(repo, "add", tests)
        git(repo, "commit", "-mTest")
        check = f"{shlex.quote(sys.executable)} -m pytest -q"
        with start(BRIEF | {"checks": [check]}, repo=repo) as run:
            _less_the_checks(run, "run_checks", {})
            (repo / path_of(0)).write_text("x = 1\n")
            tests.write_text(f"{_TEST}\n\ndef test_new():\n    assert f0.x == 1\n")
            return finish(run)[1]


def _processes(where, count):
    require(count, "no git process was counted")
    return Row(f"Git processes in {where}", str(count))


def _wait_for_removal(repo):
    """It would weigh on whatever is timed next."""
    trash, deadline = repo / ".git/rolebound/trash", time.monotonic() + 600
    while trash.exists() and os.listdir(trash):
        require(time.monotonic() < deadline, "the scratch copy was not removed")
        time.sleep(0.05)


def _less_the_checks(run, action, arguments):
    known, began = len(run.events), time.perf_counter()
    reply = run.call(action, arguments)
    seconds = time.perf_counter() - began
    require(reply.ok, reply.text)
    notes = [e.data for e in run.events[known:] if getattr(e, "subject", "") == "check_run"]
    require(notes, f"{action} ran no check")
    return seconds - sum(note["seconds"] for note in notes)
