"""Runs that are long, resumed, or many."""

import gc
import json
import sqlite3
import statistics
import tracemalloc
from contextlib import closing
from functools import partial
from hashlib import sha256

from benchmarks.compare.timing import Row, against, interleave, require, timed
from benchmarks.compare.work import QUESTION, converse, start
from rolebound import Run, roles
from rolebound.stores import MemoryStore, SQLiteStore


def measure(options):
    size, folder = options.size, options.scratch
    yield _ageing("in memory", size, MemoryStore(), MemoryStore())
    yield _ageing("on SQLite", size, *(SQLiteStore(folder / name, "normal") for name in "ab"))
    yield from _resuming(size, folder)
    yield _idle(size.idle_runs, SQLiteStore(folder / "idle", "normal"))


def _ageing(where, size, old_store, young_store):
    def next_steps(run):
        return timed(converse, run, size.batch) / size.batch

    def aged(steps, store):
        converse(run := start(store=store), steps)
        return run

    old = aged(size.old_run, old_store)
    turns = {"old": lambda: next_steps(old), "young": lambda: next_steps(aged(100, young_store))}
    times = interleave(turns, size.rounds)
    return against(f"Step {size.old_run:,} against step 100, {where}", *times.values())


def _resuming(size, folder):
    lengths, turns = (size.journal // 10, size.journal), {}
    for steps in lengths:
        path = folder / f"resumed-{steps}"
        with closing(SQLiteStore(path, "normal")) as store:
            converse(run := start(store=store), steps)
        turns["resume", steps] = partial(_from_rest, _resume, run, path)
        turns["read", steps] = partial(_from_rest, _read, path, json.loads)
    turns["hash"] = partial(_from_rest, _read, path, str)
    times = interleave(turns, size.rounds)
    work, ours = f"Resuming {steps:,} steps", times["resume", steps]
    yield against(f"{work}, against reading and verifying them", ours, times["read", steps])
    yield against(f"{work}, against the same with no JSON parsed", ours, times["hash"])
    short, long = (statistics.median(times["resume", n]) / n * 1e6 for n in lengths)
    figure = f"{long:.1f} µs, and {short:.1f} µs in a run of {lengths[0]:,}"
    yield Row(f"{work}, for each step", figure)


def _from_rest(work, *arguments):
    gc.collect()  # Nobody pays for the last turn's garbage.
    return timed(work, *arguments)


def _resume(run, path):
    with closing(SQLiteStore(path)) as store:
        resumed = Run.resume(roles.mission_worker, run.id, workspace=run.workspace, store=store)
        require(resumed.state == "working", "the run was not resumed")


def _read(path, parse):
    with closing(sqlite3.connect(path)) as database:
        rows = database.execute("SELECT body, digest FROM entries ORDER BY run_id, position")
        events, previous = [], ""
        for body, digest in rows:
            if sha256((previous + body).encode()).hexdigest() != digest:
                require(False, "the chain is broken")
            events.append(parse(body))
            previous = digest


def _idle(count, store):
    def waiting():
        run = start(store=store)
        require(run.call("ask", QUESTION), "the run did not wait")
        return run

    waiting()
    gc.collect()
    tracemalloc.start()
    runs = [waiting() for _ in range(count)]
    gc.collect()
    each = tracemalloc.get_traced_memory()[0] / len(runs) / 1000
    tracemalloc.stop()
    return Row(f"An idle open run, among {count:,}", f"{each:.1f} kB")
