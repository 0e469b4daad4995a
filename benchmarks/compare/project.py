"""Runs whose work is a real commit, each against one plain run of the project's checks.

The plain run is the one that a contributor makes: in the work tree, once the commit is applied,
with whatever caches a run on its parent left. A second one would find more in those caches, and in
Go even its results, so each project is measured once, and the figure is the median over projects.
"""

import os
import resource
import shutil
import statistics
import time
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.compare.timing import Row, require
from benchmarks.compare.work import BRIEF, start
from benchmarks.replay.clone import Cache, Clone
from benchmarks.replay.worker import declare, finish, named
from rolebound._work import background
from rolebound.runners.languages._module import _remembered
from rolebound.stores import SQLiteStore

FIGURES = {
    "unknown": "`start` and `finish` on a real commit, in CPU time",
    "known": "The same, when the run before it has proved the parent",
    "wait": "The wait at `finish` after the worker has taken its time, in wall time",
}


class Cost(NamedTuple):
    cpu: float = 0.0
    wall: float = 0.0


class Meter:
    """Adds up what this process, and every process that it has waited for, spends."""

    def __init__(self):
        self.cost = Cost()

    @contextmanager
    def running(self):
        cpu, wall = _cpu_time(), time.perf_counter()
        yield
        self.cost = Cost(
            self.cost.cpu + _cpu_time() - cpu, self.cost.wall + time.perf_counter() - wall
        )


def measure(options):
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # The plain run keeps its caches, as usual.
    start().abort("This one only loads the library.")
    ratios = {name: [] for name in FIGURES}
    for repo, commit, check in options.project:
        name = Path(repo).resolve().name
        with _cloned(Path(repo), options.scratch / "project", check) as clone:
            plain, found = _measure_commit(clone, clone.git("rev-parse", commit))
        for figure, ratio in found.items():
            ratios[figure].append(ratio)
        yield Row(
            f"{name} at {commit}: `{check}`, which takes {plain.cpu:.2f} s of CPU time",
            "{unknown:.2f}x; {known:.2f}x when known; a wait of {wait:.2f}x".format(**found),
        )
    for figure, work in FIGURES.items():
        found = ratios[figure]
        median = statistics.median(found)
        spread = f"{median:.2f}x ({min(found):.2f} to {max(found):.2f}, {len(found)} projects)"
        yield Row(work, spread)


@contextmanager
def _cloned(repo, folder, check):
    """A clone whose own environment is the active one."""
    folder.mkdir()
    clone = Clone(repo, folder / repo.resolve().name, check, Cache(folder / "cache.json"))
    path = os.environ["PATH"]
    os.environ["PATH"] = f"{clone.folder}/.venv/bin:{path}"
    try:
        yield clone
    finally:
        os.environ["PATH"] = path
        shutil.rmtree(folder)


def _measure_commit(clone, commit):
    parent = f"{commit}^"
    clone.run_check(parent)
    clone.take_tree(commit)
    plain = Meter()
    with plain.running():
        passed, output = clone._shell(clone.check)
    require(passed, f"`{clone.check}` fails at {commit}:\n{output}")

    with _store(clone, "unknown") as store:
        clone.reset(parent)
        # The worker takes long enough for a run of the checks with cold caches.
        pause = background.DELAY + 1 + 3 * plain.cost.wall
        unknown, wait = _work(clone, store, commit, pause)
    with _store(clone, "known") as store:
        # The run before is one that takes the project from a stray file to the parent.
        clone.variant(parent, {"stray.txt": ""})
        _work(clone, store, parent)
        known, _ = _work(clone, store, commit)
    cpu, wall = plain.cost
    found = {"unknown": unknown.cpu / cpu, "known": known.cpu / cpu, "wait": wait.wall / wall}
    return plain.cost, found


def _store(clone, name):
    return closing(SQLiteStore(clone.folder.parent / f"{name}.db"))


def _work(clone, store, commit, pause=0.0):
    """Take the clone to the commit's files in one run. Returns its cost, and that of `finish`."""
    brief = BRIEF | {"id": "R1", "scope": ["**"], "checks": [clone.check]}
    whole, last = Meter(), Meter()
    _remembered.cache_clear()  # Or it would gain from an earlier measure of the same commit.
    with whole.running():
        run = start(brief, repo=clone.folder, store=store)
    clone.take_tree(commit)
    with whole.running():  # The baseline is taken meanwhile.
        time.sleep(pause)
    with whole.running(), last.running(), run:
        reply = finish(run)
        if not reply.ok and declare(run, named(reply)):
            reply = finish(run)
        require(reply.ok, reply.text)
    return whole.cost, last.cost


def _cpu_time():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime
